#include "flow_driver.h"

#include <stddef.h>
#include <string.h>

#define LINE 64u

uint32_t flow_read(flow_device *device, uint32_t offset) {
    if (device->read) return device->read(device->context, offset);
    return ((volatile uint32_t *)device->context)[offset / 4];
}

void flow_write(flow_device *device, uint32_t offset, uint32_t value) {
    if (device->write) device->write(device->context, offset, value);
    else ((volatile uint32_t *)device->context)[offset / 4] = value;
}

static uint32_t *job_block(flow_device *device) { return (uint32_t *)device->memory + device->job / 4; }

/* Takes the next whole lines of memory, if there are so many. */
static int allocate(flow_device *device, uint64_t bytes, uint32_t *offset) {
    uint64_t end = device->used + (bytes + LINE - 1) / LINE * LINE;
    *offset = device->used;
    if (end > device->memory_bytes) device->has_overflowed = 1;
    else device->used = (uint32_t)end;
    return !device->has_overflowed;
}

/* The CRC-32 of an image, with zero in its own place. */
static uint32_t checksum(const uint32_t *image) {
    uint32_t crc = 0xffffffffu;
    for (uint32_t word = 0; word < image[FLOW_IMAGE_BYTES] / 4; ++word) {
        crc ^= word == FLOW_IMAGE_CHECKSUM ? 0 : image[word];
        for (int bit = 0; bit < 32; ++bit) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
    }
    return ~crc;
}

int flow_load(flow_device *device, const uint32_t *image, uint32_t job_words) {
    uint32_t first;
    if (flow_read(device, FLOW_REG_IDENTITY) != FLOW_MAGIC) return FLOW_NO_PROCESSOR;
    if (flow_read(device, FLOW_REG_STATUS) & FLOW_BUSY) return FLOW_RUNNING;
    if (image[FLOW_IMAGE_MAGIC] != FLOW_MAGIC || image[FLOW_IMAGE_VERSION] != flow_read(device, FLOW_REG_VERSION))
        return FLOW_BAD_IMAGE;
    if (image[FLOW_IMAGE_HASH] != flow_read(device, FLOW_REG_HASH)) return FLOW_WRONG_MACHINE;

    device->used = 0;
    device->has_overflowed = 0;
    device->job_bytes = 4 * job_words;
    if (!allocate(device, image[FLOW_IMAGE_BYTES], &first) || !allocate(device, device->job_bytes, &device->job))
        return FLOW_NO_ROOM;
    if (image[FLOW_IMAGE_CHECKSUM] != checksum(image)) return FLOW_BAD_IMAGE;
    memcpy(device->memory, image, image[FLOW_IMAGE_BYTES]);
    flow_new_job(device);
    return 0;
}

void flow_new_job(flow_device *device) {
    device->used = device->job;
    device->has_overflowed = 0;
    if (allocate(device, device->job_bytes, &device->job)) memset(job_block(device), 0, device->job_bytes);
}

void *flow_output(flow_device *device, uint32_t at, uint32_t record_bytes, uint32_t most_records) {
    uint32_t offset;
    if (!allocate(device, (uint64_t)record_bytes * most_records, &offset)) return NULL;
    job_block(device)[at + FLOW_STREAM_ADDRESS] = device->memory_address + offset;
    job_block(device)[at + FLOW_STREAM_CAPACITY] = most_records;
    return (uint8_t *)device->memory + offset;
}

void *flow_input(flow_device *device, uint32_t at, uint32_t record_bytes, uint32_t records) {
    void *room = flow_output(device, at, record_bytes, records);
    if (room) job_block(device)[at + FLOW_STREAM_LENGTH] = records;
    return room;
}

void *flow_value(flow_device *device, uint32_t at) { return job_block(device) + at; }

uint32_t flow_length(flow_device *device, uint32_t at) { return job_block(device)[at + FLOW_STREAM_LENGTH]; }

int flow_start(flow_device *device) {
    if (device->has_overflowed) return FLOW_NO_ROOM;
    if (flow_read(device, FLOW_REG_STATUS) & FLOW_BUSY) return FLOW_RUNNING;
    job_block(device)[FLOW_JOB_ARENA_ADDRESS] = device->memory_address + device->used;
    job_block(device)[FLOW_JOB_ARENA_BYTES] = device->memory_bytes - device->used;
    __sync_synchronize();
    if (device->flush) device->flush(device->context);
    flow_write(device, FLOW_REG_IMAGE_ADDRESS, device->memory_address);
    flow_write(device, FLOW_REG_JOB_ADDRESS, device->memory_address + device->job);
    flow_write(device, FLOW_REG_CONTROL, FLOW_START);
    return 0;
}

int flow_poll(flow_device *device) {
    uint32_t status = flow_read(device, FLOW_REG_STATUS);
    if (status & FLOW_BUSY) return FLOW_RUNNING;
    if (!(status & FLOW_DONE)) return FLOW_WAS_RESET;
    if (device->invalidate) device->invalidate(device->context);
    __sync_synchronize();
    return (int)flow_read(device, FLOW_REG_FAULT);
}

int flow_run(flow_device *device, uint32_t polls) {
    int result = flow_start(device);
    if (result != 0) return result;
    for (result = FLOW_RUNNING; result == FLOW_RUNNING && polls > 0; --polls) result = flow_poll(device);
    return result;
}

const char *flow_explain(int result) {
#define CAUSE(code, cause) case code: return cause;
    switch (result) {
        FLOW_FAULTS(CAUSE)
        CAUSE(0, "done")
        CAUSE(FLOW_RUNNING, "the processor is still running")
        CAUSE(FLOW_NO_PROCESSOR, "no flow processor answers at these registers")
        CAUSE(FLOW_BAD_IMAGE, "the image is damaged, or of another version")
        CAUSE(FLOW_WRONG_MACHINE, "the image was built for another machine")
        CAUSE(FLOW_NO_ROOM, "the job does not fit the memory that the driver was given")
        CAUSE(FLOW_WAS_RESET, "the processor was reset, or never started")
    }
    return "the program faulted: its header file lists the codes";
}
