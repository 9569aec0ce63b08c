// The C driver against the Verilated processor. Reads residual blocks on standard input, and writes their transforms.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <vector>

#include "Vflow_top.h"
#include "flow_driver.h"
#include "hevc_dct.h"

#define EXPECT(condition) \
    if (!(condition)) std::exit((std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1))

constexpr uint32_t BASE = 0x80000000, BYTES = 1 << 20, POLLS = 1000000;

struct Burst {
    uint32_t address, beats;
};

// The processor on a memory that answers with an error outside its bounds.
struct System {
    Vflow_top top;
    std::vector<uint32_t> memory = std::vector<uint32_t>(BYTES / 4, 0xdeadbeef);
    std::deque<Burst> reads, writes;
    std::deque<bool> answers;
    static constexpr uint32_t BEAT = sizeof top.m_axi_rdata;

    uint8_t *at(uint32_t address) {
        return address - BASE < BYTES ? reinterpret_cast<uint8_t *>(memory.data()) + (address - BASE) : nullptr;
    }

    static void advance(std::deque<Burst> &bursts) {
        bursts.front().address += BEAT;
        if (--bursts.front().beats == 0) bursts.pop_front();
    }

    void tick() {
        const uint8_t *source = reads.empty() ? nullptr : at(reads.front().address);
        if (source) std::memcpy(static_cast<void *>(&top.m_axi_rdata), source, BEAT);
        top.m_axi_arready = top.m_axi_awready = 1;
        top.m_axi_rvalid = !reads.empty();
        top.m_axi_rresp = source ? 0 : 2;
        top.m_axi_wready = !writes.empty();
        top.m_axi_bvalid = !answers.empty();
        top.m_axi_bresp = top.m_axi_bvalid && answers.front() ? 0 : 2;
        top.aclk = 0;
        top.eval();

        if (top.m_axi_rvalid && top.m_axi_rready) advance(reads);
        if (top.m_axi_bvalid && top.m_axi_bready) answers.pop_front();
        if (top.m_axi_wvalid && top.m_axi_wready) {
            uint8_t *target = at(writes.front().address);
            for (uint32_t byte = 0; target && byte < BEAT; ++byte)
                if (top.m_axi_wstrb >> byte & 1) target[byte] = reinterpret_cast<uint8_t *>(&top.m_axi_wdata)[byte];
            if (top.m_axi_wlast) answers.push_back(target);
            advance(writes);
        }
        if (top.m_axi_arvalid) reads.push_back({top.m_axi_araddr, top.m_axi_arlen + 1u});
        if (top.m_axi_awvalid) writes.push_back({top.m_axi_awaddr, top.m_axi_awlen + 1u});
        was_taken = top.s_axil_awready && top.s_axil_awvalid || top.s_axil_arready && top.s_axil_arvalid;
        top.aclk = 1;
        top.eval();
    }

    void reset() {
        top.aresetn = top.s_axil_awvalid = top.s_axil_wvalid = top.s_axil_arvalid = 0;
        top.s_axil_bready = top.s_axil_rready = 1;
        for (int cycle = 0; cycle < 16; ++cycle) tick(), reads.clear(), writes.clear(), answers.clear();
        top.aresetn = 1;
    }

    uint32_t access(bool is_write, uint32_t offset, uint32_t value) {
        top.s_axil_awaddr = top.s_axil_araddr = offset;
        top.s_axil_wdata = value;
        top.s_axil_awvalid = top.s_axil_wvalid = is_write;
        top.s_axil_arvalid = !is_write;
        do tick();
        while (!was_taken);
        top.s_axil_awvalid = top.s_axil_wvalid = top.s_axil_arvalid = 0;
        while (!(is_write ? top.s_axil_bvalid : top.s_axil_rvalid)) tick();
        value = top.s_axil_rdata;
        tick();
        return value;
    }

    bool was_taken = false;
};

// Gives the room for the results.
static void *bind(flow_device *device, const std::vector<char> &residual, uint32_t most_blocks) {
    flow_new_job(device);
    const uint32_t size = FLOW_hevc_dct_SIZE_residual;
    void *input = flow_input(device, FLOW_hevc_dct_AT_residual, size, residual.size() / size);
    std::memcpy(input, residual.data(), residual.size());
    return flow_output(device, FLOW_hevc_dct_AT_coeffs, FLOW_hevc_dct_SIZE_coeffs, most_blocks);
}

static int load_with_wrong_word(flow_device *device, uint32_t word) {
    std::vector<uint32_t> image(std::begin(flow_image_hevc_dct), std::end(flow_image_hevc_dct));
    image[word] ^= 1;
    return flow_load(device, image.data(), FLOW_hevc_dct_JOB_WORDS);
}

int main() {
    std::vector<char> residual(BYTES / 4);
    residual.resize(std::fread(residual.data(), 1, residual.size(), stdin));
    const uint32_t blocks = residual.size() / FLOW_hevc_dct_SIZE_residual;

    Verilated::randReset(2);
    System system;
    system.reset();
    flow_device device = {};
    device.context = &system;
    device.read = [](void *system, uint32_t offset) { return static_cast<System *>(system)->access(false, offset, 0); };
    device.write = [](void *system, uint32_t offset, uint32_t value) { static_cast<System *>(system)->access(true, offset, value); };
    device.memory = system.memory.data();
    device.memory_address = BASE;
    device.memory_bytes = BYTES;

    EXPECT(load_with_wrong_word(&device, FLOW_IMAGE_HASH) == FLOW_WRONG_MACHINE);
    EXPECT(load_with_wrong_word(&device, 100) == FLOW_BAD_IMAGE);
    EXPECT(flow_load(&device, flow_image_hevc_dct, FLOW_hevc_dct_JOB_WORDS) == 0);

    EXPECT(!bind(&device, residual, BYTES) && flow_start(&device) == FLOW_NO_ROOM);
    bind(&device, residual, blocks - 1);
    EXPECT(flow_run(&device, POLLS) >= 16);

    bind(&device, residual, blocks);
    EXPECT(flow_run(&device, 1000) == FLOW_RUNNING && flow_start(&device) == FLOW_RUNNING);
    system.reset();
    EXPECT(flow_poll(&device) == FLOW_WAS_RESET);

    bind(&device, residual, blocks);
    static_cast<uint32_t *>(flow_value(&device, FLOW_hevc_dct_AT_coeffs))[FLOW_STREAM_ADDRESS] = 0;
    EXPECT(std::strstr(flow_explain(flow_run(&device, POLLS)), "answered a write with an error"));

    const void *coeffs = bind(&device, residual, blocks);
    EXPECT(flow_run(&device, POLLS) == 0);
    std::fwrite(coeffs, FLOW_hevc_dct_SIZE_coeffs, flow_length(&device, FLOW_hevc_dct_AT_coeffs), stdout);
}
