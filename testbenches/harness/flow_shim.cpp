// The C interface of a Verilated flow_bench.
#include <cstdint>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "Vflow_bench.h"
#include "Vflow_bench___024root.h"
#include "verilated.h"

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

struct Device {
    VerilatedContext context;
    std::unique_ptr<Vflow_bench> bench;
    std::string error;
};

[[noreturn]] void end_simulation(const char* file, int line, const std::string& cause) {
    throw std::runtime_error(std::string(file) + ":" + std::to_string(line) + ": " + cause);
}

}  // namespace

void vl_fatal(const char* file, int line, const char*, const char* message) { end_simulation(file, line, message); }
void vl_finish(const char* file, int line, const char*) { end_simulation(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) { end_simulation(file, line, "$stop"); }

// Every register and memory starts with random bits, drawn from a seed above 0.
EXPORT Device* flow_open(int seed) {
    auto* device = new Device;
    device->context.threads(1);
    device->context.randReset(2);
    device->context.randSeed(seed);
    device->bench = std::make_unique<Vflow_bench>(&device->context);
    return device;
}

// Simulates a cycle for each stimulus, with no probe if `frames` is null. Gives null, or why it could not.
EXPORT const char* flow_run(Device* device, const uint32_t* stimuli, uint32_t* frames, size_t cycles) {
    Vflow_bench& bench = *device->bench;
    auto& frame = bench.rootp->flow_bench__DOT__frame;
    Verilated::threadContextp(&device->context);
    bench.sample_i = frames != nullptr;
    try {
        for (size_t cycle = 0; cycle < cycles; ++cycle) {
            std::memcpy(&bench.stimulus_i, stimuli + cycle * sizeof bench.stimulus_i / 4, sizeof bench.stimulus_i);
            if (frames) std::memset(&frame[0], 0, sizeof frame);
            bench.clk_i = 0;
            bench.eval();
            bench.clk_i = 1;
            bench.eval();
            if (frames) std::memcpy(frames + cycle * sizeof frame / 4, &frame[0], sizeof frame);
        }
    } catch (const std::exception& error) {
        device->error = error.what();
        return device->error.c_str();
    }
    return nullptr;
}

EXPORT void flow_close(Device* device) { delete device; }
