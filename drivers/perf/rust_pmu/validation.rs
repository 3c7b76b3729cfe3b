// SPDX-License-Identifier: GPL-2.0

//! Checks a new event, and its group.

#![forbid(unsafe_code)]

use kernel::prelude::*;

use crate::{
    accounting::{
        event::HwEvent,
        hardware::{
            Config,
            Hardware,
            Refusal, //
        },
        plan::{
            Constraint,
            Plan, //
        },
    },
    log,
    pmu::Pmu,
    sys::event::NewEvent, //
};

const NO_ROOM: Refusal = Refusal("the group needs more counters or filters than there are");

/// Reads what the user asked for, if it is for this PMU and can be done.
#[inline]
pub(crate) fn validate<H: Hardware>(pmu: &Pmu<H>, new: &NewEvent) -> Result<HwEvent<H::Setup>> {
    if !new.has_pmus_type() {
        return Err(ENOENT);
    }
    if !new.only_counts() {
        return Err(EOPNOTSUPP);
    }
    join_group(pmu, new).map_err(|why| log::refuse(&pmu.dev, why))
}

fn config<H: Hardware>(pmu: &Pmu<H>, new: &NewEvent) -> Result<Config, Refusal> {
    let config = new.config().map(|[config, config1, config2]| Config {
        config,
        config1,
        config2,
    });
    config
        .filter(|config| pmu.groups.describe(*config))
        .ok_or(Refusal("a config bit outside the format fields is set"))
}

/// Checks that the group would still fit on an idle PMU with the new event in it.
fn join_group<H: Hardware>(pmu: &Pmu<H>, new: &NewEvent) -> Result<HwEvent<H::Setup>, Refusal> {
    let (setup, lane) = H::decode(&pmu.info, config(pmu, new)?)?;
    // A pinned group that is turned away goes into error, and gets no later turn.
    let mut takes_turns = !new.is_in_pinned_group();
    // A group is known by its first event of ours, because its leader can change.
    let mut group = (!H::SHARE_ACROSS_GROUPS).then_some(new.id());
    if new.is_leader() {
        let fits = H::candidates(setup).any(|index| index < H::COUNTERS);
        let hw = HwEvent::new(Constraint { setup, group }, lane, takes_turns);
        return fits.then_some(hw).ok_or(NO_ROOM);
    }

    let mut plan = Plan::<H>::new();
    for member in new.members() {
        if let Some(event) = pmu.own(member.event()) {
            let constraint = event.constraint();
            (group, takes_turns) = (constraint.group, false);
            plan.assign(constraint).ok_or(NO_ROOM)?;
        } else if !member.is_software() {
            return Err(Refusal("the group has an event of another hardware PMU"));
        }
    }

    let constraint = Constraint { setup, group };
    plan.assign(&constraint).ok_or(NO_ROOM)?;
    Ok(HwEvent::new(constraint, lane, takes_turns))
}
