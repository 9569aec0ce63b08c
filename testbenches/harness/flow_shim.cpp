// The C interface of a Verilated flow_bench.
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

#include "Vflow_bench.h"
#include "Vflow_bench___024root.h"
#include "verilated.h"
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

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

// Gives null, or why the work failed.
template <typename Work>
const char* attempt(Device* device, Work work) {
    Verilated::threadContextp(&device->context);
    try {
        work();
        return nullptr;
    } catch (const std::exception& error) {
        device->error = error.what();
        return device->error.c_str();
    }
}

}  // namespace

void vl_fatal(const char* file, int line, const char*, const char* message) { end_simulation(file, line, message); }
void vl_finish(const char* file, int line, const char*) { end_simulation(file, line, "$finish"); }
void vl_stop(const char* file, int line, const char*) { end_simulation(file, line, "$stop"); }

// Every register and memory starts with random bits, drawn from a seed above 0.
EXPORT Device* flow_open(int seed) {
    // A new seed restarts every thread's random numbers.
    static std::mutex seeding;
    const std::lock_guard<std::mutex> lock(seeding);
    auto* device = new Device;
    device->context.threads(1);
    device->context.randReset(2);
    device->context.randSeed(seed);
    device->bench = std::make_unique<Vflow_bench>(&device->context);
    return device;
}

// Simulates a cycle for each stimulus, with no probe if `frames` is null.
EXPORT const char* flow_run(Device* device, const uint32_t* stimuli, uint32_t* frames, size_t cycles) {
    Vflow_bench& bench = *device->bench;
    auto& frame = bench.rootp->flow_bench__DOT__frame;
    bench.sample_i = frames != nullptr;
    return attempt(device, [&] {
        for (size_t cycle = 0; cycle < cycles; ++cycle) {
            std::memcpy(&bench.stimulus_i, stimuli + cycle * sizeof bench.stimulus_i / 4, sizeof bench.stimulus_i);
            if (frames) std::memset(&frame[0], 0, sizeof frame);
            bench.clk_i = 0;
            bench.eval();
            bench.clk_i = 1;
            bench.eval();
            if (frames) std::memcpy(frames + cycle * sizeof frame / 4, &frame[0], sizeof frame);
        }
    });
}

// Writes the counts of coverage, and clears them.
EXPORT const char* flow_cover(Device* device, const char* file) {
    return attempt(device, [&] {
#if VM_COVERAGE
        device->context.coveragep()->write(file);
        device->context.coveragep()->zero();
#else
        throw std::runtime_error(std::string("the model has no coverage to write to ") + file);
#endif
    });
}

EXPORT void flow_close(Device* device) { delete device; }
