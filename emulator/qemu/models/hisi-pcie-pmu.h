/*
 * The HiSilicon PCIe PMU
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */

#ifndef HISI_PCIE_PMU_H
#define HISI_PCIE_PMU_H

#include "hw/pci/pci_device.h"
#include "pmu-model.h"

#define TYPE_HISI_PCIE_PMU "hisi-pcie-pmu"
OBJECT_DECLARE_SIMPLE_TYPE(HisiPciePmu, HISI_PCIE_PMU)

#define HISI_SLOTS 8
#define HISI_LANES 2        /* counter and ext_counter */
#define HISI_MAX_WORDS 1024

/* Bits of a length mode. */
#define HISI_LEN_PAYLOAD BIT(0)
#define HISI_LEN_HEADER BIT(1)

/* What a slot counts. */
typedef struct HisiSelector {
    uint16_t event;
    bool by_requester;
    uint16_t target;        /* a requester, or a bitmap of ports */
    unsigned min_words;     /* of the TLP's length field */
    unsigned max_words;
    unsigned len_mode;
} HisiSelector;

typedef struct HisiSlot {
    uint64_t ctrl;
    uint64_t lanes[HISI_LANES];
    uint64_t int_stat;
    uint64_t int_mask;
    bool saturated[HISI_LANES];
    bool triggered;
} HisiSlot;

struct HisiPciePmu {
    PCIDevice parent_obj;
    PmuModel model;

    uint16_t sicl;
    uint16_t core;
    uint16_t bdf_min;
    uint16_t bdf_max;
    uint32_t version;
    bool msi;

    uint64_t global_ctrl;
    HisiSlot slots[HISI_SLOTS];

    /* Totals since boot. */
    GArray *streams;
    PmuTally microseconds;
};

void hisi_traffic_init(HisiPciePmu *s);
bool hisi_traffic_prepare(HisiPciePmu *s, PmuFlow *flow, Error **errp);
bool hisi_event_supported(uint16_t event);
bool hisi_event_is_flux(uint16_t event);

/* The TLPs that pass @selector in (@from, @to]. */
uint64_t hisi_traffic_packets(HisiPciePmu *s, HisiSelector selector,
                              int64_t from, int64_t to);

/* What they add to @lane. */
__uint128_t hisi_traffic_count(HisiPciePmu *s, HisiSelector selector, int lane,
                               int64_t from, int64_t to);

/* Adds (@from, @to] to the totals. */
void hisi_traffic_record(HisiPciePmu *s, int64_t from, int64_t to, bool frozen);

/* The totals, in the unit of @lane. */
PmuTally hisi_traffic_tally(HisiPciePmu *s, HisiSelector selector, int lane);

#endif
