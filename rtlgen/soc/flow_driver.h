/* Runs programs on a flow processor. C99 for a little-endian host, with no heap and no operating system. */
#ifndef FLOW_DRIVER_H
#define FLOW_DRIVER_H

#include <stdint.h>

#include "flow_registers.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A function that can fail gives 0, one of these, or a run's fault code, which is above 0. */
enum {
    FLOW_RUNNING = -1,
    FLOW_NO_PROCESSOR = -2,
    FLOW_BAD_IMAGE = -3,
    FLOW_WRONG_MACHINE = -4,
    FLOW_NO_ROOM = -5,
    FLOW_WAS_RESET = -6
};

typedef struct {
    /* The registers are mapped at `context`, unless these two reach them. */
    void *context;
    uint32_t (*read)(void *context, uint32_t offset);
    void (*write)(void *context, uint32_t offset, uint32_t value);
    /* Optional. They make the host's writes visible to the processor, and the processor's to the host. */
    void (*flush)(void *context);
    void (*invalidate)(void *context);
    /* Memory for the driver alone: as the host and the processor address it. Both are multiples of 64. */
    void *memory;
    uint32_t memory_address;
    uint32_t memory_bytes;

    /* The driver's own. */
    uint32_t job, job_bytes, used;
    int has_overflowed;
} flow_device;

/* Checks processor and image, copies the image to memory, and begins a job. `job_words` is in the image's header file. */
int flow_load(flow_device *device, const uint32_t *image, uint32_t job_words);

/* Forgets the last job's streams and values, and keeps the image. Each run needs a job of its own. */
void flow_new_job(flow_device *device);

/* `at` is a parameter's place, from the image's header file. Each gives the room to fill or to read, or NULL if
 * memory is full. A run may overwrite its inputs. */
void *flow_input(flow_device *device, uint32_t at, uint32_t record_bytes, uint32_t records);
void *flow_output(flow_device *device, uint32_t at, uint32_t record_bytes, uint32_t most_records);
void *flow_value(flow_device *device, uint32_t at);

/* Starts the job, with the rest of memory for the program's own streams. */
int flow_start(flow_device *device);

/* FLOW_RUNNING, or how the run ended. Call it in a loop, or on the interrupt. */
int flow_poll(flow_device *device);

/* Starts the job, and polls up to `polls` times. */
int flow_run(flow_device *device, uint32_t polls);

/* The records that a run left in an `out` stream. */
uint32_t flow_length(flow_device *device, uint32_t at);

uint32_t flow_read(flow_device *device, uint32_t offset);
void flow_write(flow_device *device, uint32_t offset, uint32_t value);

const char *flow_explain(int result);

#ifdef __cplusplus
}
#endif

#endif
