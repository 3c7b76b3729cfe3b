// SPDX-License-Identifier: GPL-2.0
/* Makes up for what the perf core leaves undone as a PMU comes, moves and goes. */

#include <linux/cpu.h>
#include <linux/export.h>
#include <linux/module.h>
#include <linux/rcupdate.h>

#include "helpers.h"

#ifdef LACKS_PMU_CONTEXTS
/* Before 6.2 an uncore PMU has a whole context to itself on each CPU, with the same timer. */
#define perf_cpu_pmu_context perf_cpu_context

static struct perf_cpu_context *context_on(struct pmu *pmu, int cpu)
{
	return per_cpu_ptr(pmu->pmu_cpu_context, cpu);
}

static unsigned int events_on(struct pmu *pmu, int cpu)
{
	return READ_ONCE(context_on(pmu, cpu)->ctx.nr_events);
}

static struct pmu *host_of(struct perf_event *event)
{
	return event->ctx->pmu;
}

static bool is_held(struct perf_cpu_context *cpc)
{
	/* One reference is the PMU's, and each event has another until it is freed. */
	return refcount_read(&cpc->ctx.refcount) > 1;
}
#else
/* The PMU has pointers to its contexts, since 6.15 and in later 6.12.y, or else the contexts. */
#define CONTEXTS_ARE_APART (sizeof(*((struct pmu *)NULL)->cpu_pmu_context) == sizeof(void *))

static struct perf_cpu_pmu_context *context_on(struct pmu *pmu, int cpu)
{
	void *slot = per_cpu_ptr(pmu->cpu_pmu_context, cpu);

	return CONTEXTS_ARE_APART ? *(void **)slot : slot;
}

static unsigned int events_on(struct pmu *pmu, int cpu)
{
	return READ_ONCE(context_on(pmu, cpu)->epc.nr_events);
}

static struct pmu *host_of(struct perf_event *event)
{
	return event->pmu_ctx ? event->pmu_ctx->pmu : NULL;
}

static bool is_held(struct perf_cpu_pmu_context *cpc)
{
	/* A context that is apart keeps a reference from its PMU, and so never leaves its CPU. */
	return CONTEXTS_ARE_APART ? atomic_read(&cpc->epc.refcount) > 1 : !!READ_ONCE(cpc->epc.ctx);
}
#endif

/* Some cores, such as 6.6's, move only the first pinned and the first flexible group at a time. */
void rust_pmu_migrate(struct pmu *pmu, unsigned int from, unsigned int to)
{
	unsigned int passes = events_on(pmu, from);

	while (passes-- && events_on(pmu, from))
		perf_pmu_migrate_context(pmu, from, to);
}
EXPORT_SYMBOL_GPL(rust_pmu_migrate);

/*
 * A migration makes a software leader forget that its group is in the PMU's context. The core would
 * move it there again for @event, which deadlocks before 6.2, and later turns the group off.
 */
void rust_pmu_remind_leader(struct perf_event *event)
{
	struct perf_event *leader = event->group_leader;

	lockdep_assert_event_ctx(leader);
	if (host_of(leader) == event->pmu)
		leader->group_caps &= ~PERF_EV_CAP_SOFTWARE;
}
EXPORT_SYMBOL_GPL(rust_pmu_remind_leader);

/* Whether any event is in the PMU's contexts, as a software event in one of its groups is too. */
static bool has_events(struct pmu *pmu)
{
	bool found = false;
	int cpu;

	/* Hotplug migrates a PMU that has a scope, and events hold no context on their way. */
	cpus_read_lock();
	for_each_possible_cpu(cpu)
		found = found || is_held(context_on(pmu, cpu));
	cpus_read_unlock();
	return found;
}

/*
 * An event holds the driver's module from before event_init() until the core has
 * finished with the PMU, which is some time after destroy().
 */
static bool module_has_users(struct pmu *pmu)
{
#ifdef CONFIG_MODULE_UNLOAD
	int users = module_refcount(pmu->module);

	/* The loader counts as one for as long as the module is coming, so look at that second. */
	smp_rmb();
	return users > (READ_ONCE(pmu->module->state) == MODULE_STATE_COMING);
#else
	BUILD_BUG_ON_MSG(!RUST_PMU_CORE_REVOKES, "this kernel needs CONFIG_MODULE_UNLOAD");
	return false;
#endif
}

static bool is_in_use(struct pmu *pmu)
{
	return module_has_users(pmu) || has_events(pmu);
}

static void wait_while(bool (*is_busy)(struct pmu *), struct pmu *pmu, struct device *parent,
		       const char *what)
{
	if (!is_busy(pmu))
		return;
	dev_warn(parent, "removal waits until %s are closed\n", what);
	do {
		schedule_timeout_idle(HZ / 10);
	} while (is_busy(pmu));
}

/*
 * Revocation passes over the software events in the PMU's groups, which would go on using it. This
 * runs as the PMU's device is deleted: after revocation, and before the contexts are freed. Once
 * they are empty, no group is left for another event to join.
 */
static void wait_for_software_events(void *data)
{
	struct pmu *pmu = data;

	wait_while(has_events, pmu, pmu->dev->parent, "the software events of its groups");
}

static int refuse_event(struct perf_event *event)
{
	return -ENOENT;
}

static bool mark_idle_timer_active(struct perf_cpu_pmu_context *cpc)
{
	unsigned long flags;
	bool idle;

	raw_spin_lock_irqsave(&cpc->hrtimer_lock, flags);
	idle = !hrtimer_active(&cpc->hrtimer);
	if (idle)
		cpc->hrtimer_active = 1;
	raw_spin_unlock_irqrestore(&cpc->hrtimer_lock, flags);
	return idle;
}

/*
 * perf_pmu_unregister() frees the multiplexing timers without cancelling them.
 * The core does not start a timer that is marked active, so this one stays off.
 */
static void stop_rotation(struct pmu *pmu)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_cpu_pmu_context *cpc = context_on(pmu, cpu);

		/* The core may start it again between the cancel and the lock. */
		do {
			hrtimer_cancel(&cpc->hrtimer);
		} while (!mark_idle_timer_active(cpc));
	}
}

/*
 * Many cores that cannot revoke let an open find the PMU by its type after their last grace period.
 * Ours covers a task that is preempted only with CONFIG_TASKS_RCU, which BPF and tracing select.
 */
static void wait_for_late_opens(struct pmu *pmu, struct device *parent)
{
	if (RUST_PMU_CORE_REVOKES)
		return;
	synchronize_rcu_tasks();
	wait_while(module_has_users, pmu, parent, "the driver's events");
}

/* For a core that would free the PMU under its events. */
static void wait_until_unused(struct pmu *pmu)
{
	/* Pairs with try_module_get(): an open either sees this, or is seen to hold the module. */
	smp_store_mb(pmu->event_init, refuse_event);
	wait_while(is_in_use, pmu, pmu->dev->parent, "the driver's events");
	/* The core reads a context once more after it lets go. */
	synchronize_rcu_tasks();
}

/* The caller must have stopped its own migration of the events, if there are any. */
void rust_pmu_unregister(struct pmu *pmu)
{
	struct device *parent = pmu->dev->parent;

	if (!RUST_PMU_CORE_REVOKES)
		wait_until_unused(pmu);
	stop_rotation(pmu);
	perf_pmu_unregister(pmu);
	wait_for_late_opens(pmu, parent);
}
EXPORT_SYMBOL_GPL(rust_pmu_unregister);

/* Drivers start after the core's bus, even when built in, so the core gives the PMU a device. */
int rust_pmu_register(struct pmu *pmu, const char *name, struct device *parent)
{
	int (*event_init)(struct perf_event *) = pmu->event_init;
	int err;

#ifdef PERF_EV_CAP_READ_SCOPE
	/* Any CPU can reach the registers, so the core need not interrupt the owner for a read. */
	pmu->scope = PERF_PMU_SCOPE_SYS_WIDE;
#endif
#ifndef LACKS_PMU_PARENT
	pmu->parent = parent;
#endif
	/* Older cores let an open find the PMU before it has its contexts. */
	pmu->event_init = refuse_event;
	err = perf_pmu_register(pmu, name, -1);
	if (err) {
		wait_for_late_opens(pmu, parent);
		return err;
	}

	/* Tools go by the parent to tell the driver, and which controller this is. */
	if (pmu->dev->parent != parent)
		err = device_move(pmu->dev, parent, DPM_ORDER_NONE);
	if (!err && RUST_PMU_CORE_REVOKES)
		err = devm_add_action(pmu->dev, wait_for_software_events, pmu);
	if (err) {
		rust_pmu_unregister(pmu);
		return err;
	}
	/* An open that sees this sees the contexts too. */
	smp_store_release(&pmu->event_init, event_init);
	return 0;
}
EXPORT_SYMBOL_GPL(rust_pmu_register);
