/*
 * The device through which a guest controls the PMU models
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qapi/error.h"
#include "hw/core/cpu.h"
#include "hw/core/sysbus.h"
#include "pmu-model.h"

#define MAX_FLOWS 1024
#define MAX_DELAY (365 * 24 * 3600 * NANOSECONDS_PER_SECOND)

OBJECT_DECLARE_SIMPLE_TYPE(PmuControl, PMU_CONTROL)

struct PmuControl {
    SysBusDevice parent_obj;
    MemoryRegion doorbell;
};

static void describe(uint64_t *words, Error **errp)
{
    static const char *const names[] = { "DDR", "DB", "PCIe" };
    uint64_t kind = words[0], number = words[1], seen = 0;

    if (kind >= PMU_KIND_COUNT) {
        error_setg(errp, "there is no such kind of PMU");
        return;
    }
    for (uint64_t i = 0; pmu_model_get(i); i++) {
        if (pmu_model_get(i)->kind == kind && seen++ == number) {
            words[0] = i;
            return;
        }
    }
    error_setg(errp, "this board has no %s PMU %" PRIu64 "; it has %" PRIu64,
               names[kind], number, seen);
}

/* Exact amounts queue up, and leave the bus a sixteenth for its upkeep. */
static void pace(PmuModel *m, PmuFlow *flow)
{
    uint64_t used;

    PMU_FOREACH_FLOW(other, m->flows) {
        if (other->paced) {
            flow->start = MAX(flow->start, other->end);
        }
    }
    used = pmu_flows_peak(m->flows, flow->start, PMU_NEVER);
    flow->rate = (m->ops->capacity(m) - used) / 16 * 15 * flow->fill / 100;
}

static bool schedule(PmuModel *m, PmuFlow *flow, Error **errp)
{
    uint64_t capacity = m->ops->capacity(m), room;

    if (flow->paced) {
        pace(m, flow);
    }
    if (!flow->rate) {
        error_setg(errp, flow->paced ? "the bus is full" : "the rate is 0");
        return false;
    }
    flow->end = PMU_NEVER;
    if (flow->paced || flow->bytes != PMU_ENDLESS) {
        flow->end = pmu_time_after(flow->start, flow->bytes, flow->rate);
        if (flow->end - m->now > MAX_DELAY) {
            error_setg(errp, "the flow would take more than a year");
            return false;
        }
    }
    if (flow->period) {
        if (flow->end - flow->start > flow->period) {
            error_setg(errp, "a burst cannot be longer than its period");
            return false;
        }
        flow->end = PMU_NEVER;
    }
    room = capacity - pmu_flows_peak(m->flows, flow->start, flow->end);
    if (pmu_flow_load(flow, flow->rate) > room) {
        error_setg(errp, "%" PRIu64 " bytes a second do not fit: the bus "
                   "carries %" PRIu64 " and has room for %" PRIu64,
                   pmu_flow_load(flow, flow->rate), capacity, room);
        return false;
    }
    return true;
}

static void start(PmuModel *m, uint64_t *words, Error **errp)
{
    PmuFlow flow = {
        .id = ++m->last_flow,
        .paced = words[0],
        .rate = words[1],
        .bytes = words[2],
        .start = m->now + MIN(words[3], MAX_DELAY),
        .source = { words[4], words[5], words[6], words[7], words[8] },
        .period = MIN(words[9], MAX_DELAY),
        .fill = 100,
    };

    if (m->flows->len == MAX_FLOWS) {
        error_setg(errp, "a PMU takes at most %d flows at once", MAX_FLOWS);
    } else if (m->ops->prepare(m, &flow, errp) && schedule(m, &flow, errp)) {
        g_array_append_val(m->flows, flow);
        words[0] = flow.id;
        words[1] = flow.start;
        words[2] = flow.end;
    }
}

static void stop(PmuModel *m, uint64_t id)
{
    for (unsigned i = m->flows->len; i--;) {
        if (!id || g_array_index(m->flows, PmuFlow, i).id == id) {
            g_array_remove_index_fast(m->flows, i);
        }
    }
}

static bool has_setting(PmuModel *m, uint64_t setting, Error **errp)
{
    bool pcie = m->kind == PMU_KIND_PCIE;

    if (setting >= PMU_SET_COUNT || (setting >= PMU_SET_CLOCK_HZ &&
                                     pcie != (setting >= PMU_SET_SATURATE))) {
        error_setg(errp, "this PMU has no such setting");
        return false;
    }
    return true;
}

static void set(PmuModel *m, uint64_t setting, uint64_t value, Error **errp)
{
    uint64_t old = m->settings[setting];

    /* At most a cycle a nanosecond, so an overflow has a time of its own. */
    if (setting == PMU_SET_CLOCK_HZ &&
        (!value || value > NANOSECONDS_PER_SECOND)) {
        error_setg(errp, "the clock is from 1 Hz to 1 GHz, not %" PRIu64 " Hz",
                   value);
        return;
    }
    if (setting == PMU_SET_BUS_BITS && value != 16 && value != 32) {
        error_setg(errp, "the bus has 16 or 32 bits, not %" PRIu64, value);
        return;
    }
    if ((setting == PMU_SET_ROW_BYTES || setting == PMU_SET_TURN_BYTES) &&
        (value < 64 || value > UINT32_MAX)) {
        error_setg(errp, "a row or a turn is from 64 bytes to under 4 GiB, "
                   "not %" PRIu64, value);
        return;
    }
    if (setting == PMU_SET_SELF_REFRESH && value > 100) {
        error_setg(errp, "self-refresh is from 0 to 100 %%, not %" PRIu64,
                   value);
        return;
    }
    m->settings[setting] = value;
    if (pmu_flows_peak(m->flows, m->now, PMU_NEVER) > m->ops->capacity(m)) {
        m->settings[setting] = old;
        error_setg(errp, "the flows would no longer fit the bus");
    }
}

static void stats(PmuModel *m, uint64_t *words)
{
    words[0] = m->now;
    memcpy(&words[1], &m->stats, sizeof(m->stats));
    words[1 + sizeof(m->stats) / sizeof(*words)] = pmu_model_is_idle(m);
}

static bool has_register(PmuModel *m, uint64_t offset, Error **errp)
{
    if (!m->ops->width(m, offset)) {
        error_setg(errp, "this PMU has no register at 0x%" PRIx64, offset);
        return false;
    }
    return true;
}

static void operate(PmuModel *m, uint64_t op, uint64_t *words, Error **errp)
{
    PmuTally tally;

    switch (op) {
    case PMU_OP_START:
        start(m, words, errp);
        break;
    case PMU_OP_STOP:
        stop(m, words[0]);
        break;
    case PMU_OP_SET:
        if (has_setting(m, words[0], errp)) {
            set(m, words[0], words[1], errp);
        }
        break;
    case PMU_OP_GET:
        if (has_setting(m, words[0], errp)) {
            words[0] = m->settings[words[0]];
        }
        break;
    case PMU_OP_STATS:
        stats(m, words);
        break;
    case PMU_OP_TALLY:
        tally = m->ops->tally(m, words);
        words[0] = tally.offered;
        words[1] = tally.frozen;
        break;
    case PMU_OP_PEEK:
        if (has_register(m, words[0], errp)) {
            words[0] = m->ops->peek(m, words[0]);
        }
        break;
    case PMU_OP_POKE:
        if (has_register(m, words[0], errp)) {
            m->ops->poke(m, words[0], words[1]);
        }
        break;
    case PMU_OP_ADVANCE:
        m->ops->advance(m, words, errp);
        break;
    case PMU_OP_LOSE_POWER:
        m->power_loss_due = m->now + MIN(words[0], MAX_DELAY);
        pmu_model_sync(m);
        break;
    case PMU_OP_SPURIOUS:
        m->spurious = true;
        break;
    case PMU_OP_RESET:
        stop(m, 0);
        memcpy(m->settings, m->defaults, sizeof(m->settings));
        m->power_loss_due = PMU_NEVER;
        m->spurious = false;
        break;
    default:
        error_setg(errp, "there is no operation %" PRIu64, op);
    }
}

static void serve(PmuRequest *request, Error **errp)
{
    PmuModel *m = pmu_model_get(request->model);

    if (request->op == PMU_OP_DESCRIBE) {
        describe(request->words, errp);
    } else if (!m) {
        error_setg(errp, "there is no such model");
    } else {
        pmu_model_sync(m);
        operate(m, request->op, request->words, errp);
        pmu_model_update(m);
    }
}

/* Requests are copied as they are, and guests are little-endian. */
QEMU_BUILD_BUG_ON(HOST_BIG_ENDIAN);

static void doorbell_write(void *opaque, hwaddr offset, uint64_t address,
                           unsigned size)
{
    PmuRequest request;
    Error *error = NULL;

    if (!current_cpu || cpu_memory_rw_debug(current_cpu, address, &request,
                                            sizeof(request), false)) {
        return;
    }
    serve(&request, &error);
    request.status = error ? PMU_STATUS_REFUSED : PMU_STATUS_DONE;
    if (error) {
        pstrcpy((char *)request.words, sizeof(request.words),
                error_get_pretty(error));
        error_free(error);
    }
    cpu_memory_rw_debug(current_cpu, address, &request, sizeof(request), true);
}

static uint64_t doorbell_read(void *opaque, hwaddr offset, unsigned size)
{
    return 0;
}

static const MemoryRegionOps doorbell_ops = {
    .read = doorbell_read,
    .write = doorbell_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 8, .max_access_size = 8 },
    .impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void pmu_control_init(Object *obj)
{
    PmuControl *s = PMU_CONTROL(obj);

    memory_region_init_io(&s->doorbell, obj, &doorbell_ops, s,
                          TYPE_PMU_CONTROL, 0x1000);
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->doorbell);
}

static const TypeInfo pmu_control_types[] = {
    {
        .name = TYPE_PMU_CONTROL,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(PmuControl),
        .instance_init = pmu_control_init,
    },
};

DEFINE_TYPES(pmu_control_types)
