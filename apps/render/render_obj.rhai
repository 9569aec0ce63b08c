// Reads Wavefront OBJ meshes. Only `v`, `vt`, `vn` and `f` count: materials, groups, lines and curves are passed over.

// The first `wanted` numbers of a statement, which must have `least`.
private fn numbers(words, least, wanted, place) {
    if words.len <= least {
        refuse(`${place}: ${words[0]} has ${words.len - 1} numbers, and needs ${least}`);
    }
    let values = [];
    for word in words.extract(1, wanted) {
        let value = ();
        try { value = parse_float(word); } catch {}
        if value == () || !(abs(value) < 1e30) {
            refuse(`${place}: "${word}" is not a number, or is too large`);
        }
        values.push(value);
    }
    values.pad(wanted, 0.0);
    values
}

// A corner's position, texture coordinates and normal, each counted from 1, or 0 if it has none. `counts` says how many
// of each come before the face, and `totals` how many the file has.
private fn corner(word, counts, totals, place) {
    let parts = word.split('/');
    if parts.len > 3 || parts[0] == "" {
        refuse(`${place}: "${word}" is not a corner such as 1, 1/2, 1//3 or 1/2/3`);
    }
    let indices = [0, 0, 0];
    for (part, kind) in parts {
        if part == "" {
            continue;
        }
        let index = ();
        try { index = parse_int(part); } catch {}
        if index == () {
            refuse(`${place}: "${part}" is not an index`);
        }
        indices[kind] = if index < 0 { counts[kind] + 1 + index } else { index };
        if indices[kind] !in 1..=totals[kind] {
            let name = ["vertex", "texture coordinate", "normal"][kind];
            let known = if index < 0 { counts[kind] } else { totals[kind] };
            refuse(`${place}: there is no ${name} ${index} among ${known}`);
        }
    }
    indices
}

// Positive if the way from `a` over `b` to `c` turns left.
private fn bend(a, b, c) {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

// A polygon as seen along the axis that shows most of it, going anticlockwise.
private fn flattened(points) {
    let areas = [0.0, 0.0, 0.0];
    for (b, i) in points {
        let a = points[i - 1];
        for axis in 0..3 {
            areas[axis] += (a[axis - 2] - b[axis - 2]) * (a[axis - 1] + b[axis - 1]);
        }
    }
    let sizes = areas.map(|area| abs(area));
    let axis = sizes.index_of(max(max(sizes[0], sizes[1]), sizes[2]));
    let side = if areas[axis] < 0.0 { -1.0 } else { 1.0 };
    points.map(|point| [point[axis - 2], side * point[axis - 1]])
}

// Cuts a polygon into triangles by clipping ears, so it may be concave. Gives three of its corners' numbers for each.
private fn triangulate(points) {
    let flat = flattened(points);
    let left = flat.map(|point, i| i);
    let cut = [];
    while left.len > 3 {
        // A polygon that crosses itself may have no ear.
        let tip = 1;
        for i in 1..=left.len {
            let a = flat[left[i - 1]];
            let b = flat[left[i % left.len]];
            let c = flat[left[(i + 1) % left.len]];
            let is_ear = bend(a, b, c) > 0.0;
            for j in 2..left.len - 1 {
                if !is_ear {
                    break;
                }
                let p = flat[left[(i + j) % left.len]];
                is_ear = p in [a, b, c] || bend(a, b, p) < 0.0 || bend(b, c, p) < 0.0 || bend(c, a, p) < 0.0;
            }
            if is_ear {
                tip = i % left.len;
                break;
            }
        }
        cut += [left[tip - 1], left[tip], left[(tip + 1) % left.len]];
        left.remove(tip);
    }
    cut + left
}

// The file's statements, each as its line's number and its words.
private fn statements(file) {
    let text = file.text();
    text.remove('\uFEFF');
    text.replace("\r\n", "\n");
    text.replace('\r', '\n');
    let all = [];
    let words = [];
    for (line, index) in (text + "\n").split('\n') {
        words += line.split('#')[0].split();
        if words.len > 0 && words[-1] == "\\" {
            words.pop();
        } else if words.len > 0 {
            all.push([index + 1, take(words)]);
            words = [];
        }
    }
    all
}

// Gives the arguments of `assemble` in `render_scene.flow`.
fn read(file) {
    let mesh = #{ positions: [0.0, 0.0, 0.0], uvs: [0.0, 0.0], normals: [0.0, 0.0, 0.0], corners: [] };
    let counts = [0, 0, 0];
    let faces = [];
    let budget = 300000;
    for statement in statements(file) {
        let place = `${file}:${statement[0]}`;
        let words = statement[1];
        switch words[0] {
            "v" => { mesh.positions += numbers(words, 3, 3, place); counts[0] += 1; }
            "vt" => { mesh.uvs += numbers(words, 1, 2, place); counts[1] += 1; }
            "vn" => { mesh.normals += numbers(words, 3, 3, place); counts[2] += 1; }
            "f" => { faces.push(#{ words: words.extract(1), counts: counts, place: place }); budget -= words.len - 1; }
        }
        // More would take a scenario past its limit of operations.
        if budget < 0 {
            refuse(`${place}: the faces have over 300,000 corners in all: simplify the mesh`);
        }
    }
    if faces.is_empty() {
        refuse(`${file} has no faces: an OBJ mesh has lines such as "f 1 2 3"`);
    }
    for face in faces {
        if face.words.len < 3 {
            refuse(`${face.place}: the face has ${face.words.len} corners, and needs 3`);
        }
        let corners = [];
        let points = [];
        for word in face.words {
            corners.push(corner(word, face.counts, counts, face.place));
            let at = 3 * corners[-1][0];
            points.push([mesh.positions[at], mesh.positions[at + 1], mesh.positions[at + 2]]);
        }
        for i in if corners.len == 3 { [0, 1, 2] } else { triangulate(points) } {
            mesh.corners += corners[i];
        }
    }
    mesh
}
