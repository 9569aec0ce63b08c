//! Depth from a rectified pair of pictures, by matching 7x7 blocks
//! --in left=F.png   --in right=F.png (default: a made scene, of --set width=160 and --set height=120)
//! --set disparities=30   --out picture=F.png (nearer is brighter)   --out disparity=F.npy|F.png (in pixels)

let shape = #{ width: setting("width", 160), height: setting("height", 120) };
let disparities = setting("disparities", 30);
let pair = #{ left: input("left"), right: input("right") };
let picture = output("picture");
let disparity = output("disparity");

if disparities !in 1..=256 {
    refuse(`disparities is ${disparities}, and must be from 1 to 256`);
}
if (pair.left == ()) != (pair.right == ()) {
    refuse("give both --in left and --in right");
}
let host = #{ engine: "host" };
let entry = "main";
let truth = ();
if pair.left == () {
    if shape.width !in 1..=4096 || shape.height !in 1..=4096 {
        refuse("width and height must be from 1 to 4,096");
    }
    pair = run("stereo_scene.flow", shape + #{ disparities: disparities }, host).outputs;
    truth = pair.remove("truth");
} else {
    let sides = [pair.left.describe(), pair.right.describe()];
    let sizes = sides.map(|side| `${side.width}x${side.height}`);
    if sizes[0] != sizes[1] {
        refuse(`${pair.left} is ${sizes[0]} but ${pair.right} is ${sizes[1]}`);
    }
    shape = #{ width: sides[0].width, height: sides[0].height };
    if sides.some(|side| "chroma" !in side && side.channels >= 3) {
        entry = "in_colour";
    }
}
let found = run("stereo_depth.flow", shape + pair + #{ DISPARITIES: disparities }, #{ entry: entry, patience: disparities }).outputs.disparity;

if truth != () {
    let near = run("stereo_scene.flow", #{ found: found, truth: truth }, host + #{ entry: "score" }).outputs.within_a_pixel;
    print(`${100 * near / found.len}% of the disparities are within a pixel of the scene's`);
}
disparity.write(found);
picture.write(run("stereo_scene.flow", #{ disparities: disparities, disparity: found }, host + #{ entry: "show" }).outputs.picture);
