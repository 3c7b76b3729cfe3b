// SPDX-License-Identifier: GPL-2.0

//! bwtop and the recipes in the guest. That each metric's value is right is for tests/guest/metrics.

mod bursts;
mod driver;
mod following;
mod gates;
mod imx9;
mod links;
mod live;
mod masters;
mod pcie;
mod phases;
mod recipes;
mod recorder;
mod recordings;
mod running;
mod selftest;
mod shares;
mod stat;
mod storage;
mod table;
mod terminal;
mod turns;
mod width;

use harness::{Suite, Vm};
use serde_json::Value;
use support::{Board, Driver, Kernel, Machine, Test, sh};

const GENERIC: &str = ",generic";
const SERVER: &str = ",server";
const STORAGE: &str = ",storage";

/// Tests named after their functions, each starting with no traffic and the models as they boot.
macro_rules! tests {
    ($($module:ident::$name:ident),* $(,)?) => {
        vec![$(Test::new(stringify!($name), |_: &Machine| {
            sh("traffic reset");
            $module::$name();
        })),*]
    };
}

fn tests(machine: &Machine) -> Vec<Test> {
    if machine.wiring == GENERIC {
        return tests![masters::masters_are_withheld_where_the_driver_counts_no_bytes];
    }
    if machine.wiring == SERVER {
        return tests![
            links::a_nic_and_drives_behind_a_switch_are_found_on_their_buses,
            links::a_drive_behind_a_switch_has_its_own_bytes_and_its_ports_latency,
            following::the_service_counts_a_drive_that_comes_and_loses_nothing_of_the_others,
            following::a_drive_that_leaves_while_its_events_take_turns_is_measured_again,
            following::the_view_gives_a_drive_that_comes_a_row,
        ];
    }
    if machine.wiring == STORAGE {
        return tests![
            storage::the_view_has_each_drive_under_its_port_with_the_busiest_first,
            storage::the_service_has_each_drives_bytes_and_each_ports_link,
        ];
    }
    if machine.board.is_imx9() {
        return of_imx9(machine);
    }
    let mut tests = of_board(machine);
    if (machine.driver, machine.kernel) == (Driver::Rust, Kernel::Stock) {
        tests.push(Test::new(
            "the_selftest_passes_and_reports_nothing_personal",
            |machine| {
                sh("traffic reset");
                selftest::it_passes_and_reports_nothing_personal(machine);
            },
        ));
    }
    if ![Board::Kunpeng, Board::Imx8dxl].contains(&machine.board) {
        tests.push(Test::new(
            "either_width_is_found_with_no_flag",
            width::either_is_found_with_no_flag,
        ));
    }
    if machine.kernel == Kernel::Stock {
        tests.extend(of_any_kernel(machine));
    }
    // These take many turns, and do not depend on the kernel.
    if *machine == Machine::new(Board::Imx8mp, Driver::Rust, Kernel::Stock) {
        tests.extend(tests![
            masters::the_scene_is_attributed_while_the_totals_stay_exact,
            masters::a_video_decoder_shows_its_mean_in_every_interval,
            masters::a_plot_has_no_master_above_the_total,
            masters::no_interval_of_a_master_exceeds_the_total,
            masters::a_maximum_is_of_what_was_really_measured,
            masters::a_master_that_starts_late_has_a_row_within_two_seconds,
            masters::bus_time_and_bytes_moved_are_apart_in_the_view_its_recording_and_stat,
            masters::a_master_with_rare_bursts_is_not_called_idle_and_its_bounds_hold,
            masters::the_mean_of_masters_that_take_turns_is_the_whole_runs,
            masters::bounds_hold_beside_another_user_at_25_frames_a_second,
            width::the_width_is_found_beside_masters_that_work_in_frames,
            width::sparse_traffic_at_the_start_does_not_halve_a_run,
            width::a_width_that_was_not_told_at_the_start_is_marked_and_tried_again,
            gates::a_burst_in_the_last_moments_of_a_run_fails_the_gate,
            gates::a_gated_master_gets_the_filter_and_so_its_peak_is_seen,
            gates::an_estimate_whose_bounds_hold_the_limit_cannot_tell,
            gates::a_time_in_which_bwtop_was_stopped_passes_no_gate,
            bursts::a_long_burst_is_reported_with_its_master,
            bursts::twenty_bursts_are_found_under_load_or_the_loss_is_told,
            bursts::a_time_in_which_bwtop_was_stopped_is_a_gap,
            bursts::a_report_says_how_much_was_watched_beside_the_view,
            bursts::no_one_master_is_named_for_a_burst_of_three,
            shares::one_burst_over_the_scene_is_named_while_the_cpus_are_busy,
            shares::a_burst_of_the_cpu_says_who_was_running,
            shares::a_suspect_that_is_no_master_is_refused,
            recipes::display_underrun_names_those_who_were_there_when_the_bus_was_full,
            running::utilisation_is_a_share_of_the_time_when_the_clock_changes,
            masters::a_master_is_suggested_by_its_description,
            bursts::short_bursts_are_traced_beside_a_master_that_moves_more,
            bursts::two_bursting_masters_each_get_their_own,
            bursts::steady_traffic_gives_no_burst,
            recorder::the_report_names_who_starved_the_display,
            recorder::a_clock_that_has_dropped_is_the_verdict,
            recorder::a_directory_can_be_read_whenever_the_recorder_is_killed,
            recorder::a_full_disk_loses_neither_the_event_nor_the_hours,
            recorder::a_burst_that_outlives_the_recorder_is_not_denied,
        ]);
    }
    tests.extend(match (machine.board, machine.driver) {
        (Board::Imx8mp, Driver::Rust) if machine.kernel.revokes() => tests![
            stat::a_pmu_that_goes_away_ends_the_run_with_what_was_measured,
            live::a_pmu_that_goes_away_leaves_the_terminal_usable,
        ],
        (Board::Imx8mp, Driver::Rust) => tests![driver::the_pmu_cannot_go_away_under_a_run],
        (Board::Imx8mp, _) => tests![driver::list_says_how_to_take_the_device_from_a_c_module],
        _ => Vec::new(),
    });
    tests
}

/// These do not depend on the kernel. A suspend comes last, since the C drivers do not get over it.
fn of_any_kernel(machine: &Machine) -> Vec<Test> {
    match (machine.board, machine.driver) {
        (Board::Imx8mp, Driver::Rust) => tests![
            live::a_serial_console_gets_ascii_and_no_colours,
            running::the_totals_are_watched_again_after_their_cpu_has_gone_offline,
            running::one_ctrl_c_is_one_interrupt_for_the_command,
            running::an_export_outlives_a_full_disk_and_loses_no_bytes,
            running::a_run_fails_if_pinned_events_hold_every_counter,
            recordings::a_recordings_report_is_the_live_summary,
            recordings::a_recording_that_was_cut_short_gives_the_injected_figures,
            recordings::a_burst_lies_beside_its_ftrace_marker,
            phases::a_mark_reaches_every_kind_of_run_and_each_phase_has_its_own_traffic,
            phases::a_gate_judges_only_its_phase,
            phases::the_headroom_is_that_of_the_frames_and_the_clock,
            selftest::it_fails_counts_that_are_double_unless_the_bus_is_said_to_be_narrow,
            selftest::it_fails_a_cpu_with_another_id,
            selftest::it_fails_cycles_that_move_too_few_bytes,
        ],
        (Board::Imx8mp, _) => tests![
            running::the_totals_are_watched_again_after_their_cpu_has_gone_offline,
            selftest::it_fails_a_lost_interrupt_and_a_second_user_under_c,
            running::an_interval_that_spans_a_suspend_is_marked_and_the_next_is_right,
        ],
        (Board::Imx8mq, _) => {
            tests![running::an_interval_that_spans_a_suspend_is_marked_and_the_next_is_right,]
        }
        (Board::Kunpeng, Driver::Rust) => tests![
            links::small_packets_fill_a_link_that_large_ones_do_not,
            links::a_read_takes_both_directions_of_a_link,
            links::the_view_shows_the_cpus_traffic_and_the_latency,
            links::a_link_below_what_both_ends_support_is_marked,
            links::an_idle_interval_has_no_latency,
            links::an_export_counts_bytes_by_port_and_leaves_slots_free,
            turns::a_ports_frames_are_right_in_the_view_stat_and_the_service,
            turns::bounds_hold_with_the_view_beside_the_service,
            selftest::it_reads_a_drive_without_writing_and_fails_if_that_is_not_counted,
        ],
        (Board::Kunpeng, _) => tests![
            links::small_packets_fill_a_link_that_large_ones_do_not,
            turns::a_ports_frames_are_right_in_the_view_stat_and_the_service,
            turns::bounds_hold_with_the_view_beside_the_service,
            running::an_interval_that_spans_a_suspend_is_marked_and_the_next_is_right,
        ],
        _ => Vec::new(),
    }
}

fn of_imx9(machine: &Machine) -> Vec<Test> {
    let mut tests = match (machine.board, machine.driver) {
        (Board::Imx91 | Board::Imx93, Driver::Rust) => {
            tests![imx9::busy_ids_get_their_shares_beside_the_totals]
        }
        (Board::Imx91 | Board::Imx93, _) => tests![imx9::the_shares_are_withheld_with_the_cause],
        _ => tests![
            imx9::the_view_has_masters_and_an_id_with_no_name,
            imx9::bursts_of_reads_and_of_writes_are_traced,
        ],
    };
    tests.extend(match (machine.board, machine.driver) {
        (Board::Imx95, Driver::Rust) => tests![
            imx9::the_scene_is_attributed,
            recorder::the_report_names_who_starved_the_display,
            shares::one_burst_over_the_scene_is_named_while_the_cpus_are_busy,
            shares::a_burst_of_the_cpu_says_who_was_running,
            imx9::the_bounds_allow_for_what_is_missed_between_turns,
            imx9::the_view_and_perf_are_right_beside_each_other,
            stat::the_rust_driver_draws_no_warning,
            stat::our_files_pass_a_strict_check_against_the_pmus,
        ],
        (Board::Imx95, _) => {
            tests![imx9::the_bounds_allow_for_what_is_missed_between_turns]
        }
        _ => Vec::new(),
    });
    tests.extend(selftest::of_imx9(machine));
    tests
}

fn of_board(machine: &Machine) -> Vec<Test> {
    match (machine.board, machine.driver) {
        (Board::Imx8mp, Driver::Rust) => tests![
            stat::a_display_is_measured_within_two_percent,
            stat::a_burst_of_5_ms_shows_in_the_maximum,
            stat::masters_that_share_the_filter_are_marked_as_estimates,
            stat::perf_stays_right_beside_the_view,
            stat::the_rust_driver_draws_no_warning,
            stat::a_user_without_permission_is_told_how_to_get_it,
            stat::the_command_keeps_its_own_cpu_affinity,
            stat::our_files_pass_a_strict_check_against_the_pmus,
            table::masters_and_nameless_ids_are_sorted_by_use,
            masters::no_byte_of_the_total_is_lost_between_turns,
            bursts::one_burst_is_put_down_to_its_master,
            live::the_view_fits_80_by_24_and_follows_a_resize,
            live::keys_sort_unfold_and_scroll,
            live::ctrl_c_restores_the_terminal_and_prints_the_summary,
            live::a_terminal_of_unknown_size_gets_80_by_24,
            live::a_terminal_that_hangs_up_ends_the_run,
            recipes::display_underrun_names_the_master_that_bursts,
            recipes::memory_cost_takes_off_the_background,
            recipes::axi_id_measures_an_id_with_no_metric,
        ],
        (Board::Imx8mp, _) => tests![
            stat::a_display_is_measured_within_two_percent,
            stat::a_burst_of_5_ms_shows_in_the_maximum,
            stat::the_c_driver_draws_one_warning,
            table::masters_and_nameless_ids_are_sorted_by_use,
            masters::the_scene_is_attributed_while_the_totals_stay_exact,
            masters::no_byte_of_the_total_is_lost_between_turns,
            bursts::one_burst_is_put_down_to_its_master,
        ],
        (Board::Imx8mm, _) => tests![
            table::masters_are_in_bursts_where_bytes_are_not_counted,
            stat::our_files_pass_a_strict_check_against_the_pmus,
        ],
        (Board::Imx8mq, _) => tests![masters::the_manuals_json_names_an_id],
        (Board::Imx8dxl, _) => tests![
            table::each_pmu_has_its_own_table_of_masters,
            table::three_masters_are_watched_at_once_where_each_counter_has_a_filter,
            stat::our_files_pass_a_strict_check_against_the_pmus,
        ],
        (Board::Imx8qm, _) => tests![
            table::controllers_are_shown_once_the_soc_is_named,
            bursts::a_burst_is_not_attributed_where_there_is_no_filter,
            recorder::a_threshold_makes_an_event_where_there_is_no_filter,
        ],
        (_, Driver::Rust) => tests![
            pcie::a_device_is_found_by_any_of_its_names,
            pcie::the_view_names_the_device_behind_each_port,
            stat::the_rust_driver_draws_no_warning,
            stat::our_files_pass_a_strict_check_against_the_pmus,
            recipes::nvme_link_compares_the_traffic_with_the_link,
        ],
        _ => tests![
            pcie::a_device_is_found_by_any_of_its_names,
            pcie::the_view_names_the_device_behind_each_port,
            stat::the_c_driver_draws_one_warning,
        ],
    }
}

/// The objects that `bwtop stat --json ARGUMENTS` prints.
#[track_caller]
fn stat(arguments: &str) -> Vec<Value> {
    json_lines(&format!("bwtop stat --json {arguments}"))
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is no number"))
}

#[track_caller]
fn json_lines(command: &str) -> Vec<Value> {
    let output = sh(command);
    let objects = output.lines().filter(|line| line.starts_with('{'));
    objects
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The last line of a metric.
#[track_caller]
fn find<'a>(lines: &'a [Value], metric: &str) -> &'a Value {
    let line = lines.iter().rfind(|line| line["metric"] == metric);
    line.unwrap_or_else(|| panic!("no {metric} in {lines:?}"))
}

fn holds(line: &Value, truth: f64) -> bool {
    (number(&line["low"])..=line["high"].as_f64().unwrap_or(f64::INFINITY)).contains(&truth)
}

/// Asserts that a number, or an estimate such as `~498`, is within 2 % of what was injected.
#[track_caller]
fn assert_near(shown: impl ToString, injected: f64) {
    let shown = shown.to_string();
    let value: f64 = shown.trim_start_matches('~').parse().unwrap_or(f64::NAN);
    assert!(
        (value - injected).abs() <= injected * 0.02,
        "{shown} is not {injected}"
    );
}

/// The words that follow `start` in the first line that begins with it.
#[track_caller]
fn words<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    let rest = text
        .lines()
        .find_map(|line| line.strip_prefix(start)?.strip_prefix(' '));
    rest.unwrap_or_else(|| panic!("no line starts with '{start}':\n{text}"))
        .split_whitespace()
        .collect()
}

fn main() {
    let machines = [
        (Board::Imx8mp, Driver::Rust),
        (Board::Imx8mp, Driver::C),
        (Board::Imx8mm, Driver::Rust),
        (Board::Imx8mq, Driver::Rust),
        (Board::Imx8dxl, Driver::Rust),
        (Board::Imx8qm, Driver::C),
        (Board::Imx93, Driver::Rust),
        (Board::Imx93, Driver::C),
        (Board::Imx94, Driver::Rust),
        (Board::Imx95, Driver::Rust),
        (Board::Imx95, Driver::C),
        (Board::Kunpeng, Driver::Rust),
        (Board::Kunpeng, Driver::C),
    ];
    let stock = machines.map(|(board, driver)| Machine::new(board, driver, Kernel::Stock));
    let old = [Board::Imx8mp, Board::Kunpeng]
        .map(|board| Machine::new(board, Driver::Rust, Kernel::V6_12));
    let generic = Machine::new(Board::Imx8mp, Driver::Rust, Kernel::Stock).wired(GENERIC);
    let server = Machine::new(Board::Kunpeng, Driver::Rust, Kernel::Stock).wired(SERVER);
    let storage = Machine::new(Board::Kunpeng, Driver::Rust, Kernel::Stock).wired(STORAGE);
    // As overlays, these put /recipes and /arch in the guest.
    let vms = stock
        .into_iter()
        .chain(old)
        .chain([generic, server, storage])
        .map(|machine| {
            let vm = Vm::new(machine);
            vm.overlay(harness::top().join("samples"))
                .overlay(harness::top().join("pmu-events"))
        });
    harness::main(Suite {
        package: env!("CARGO_PKG_NAME"),
        vms: vms.collect(),
        tests,
    });
}
