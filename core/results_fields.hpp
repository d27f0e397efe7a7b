#pragma once

// The members of each record in results.json, listed once for the writer and the reader. A `file` offers
// `required`, which must be there; `always`, which is written even if empty; `optional`; and `hex`.

#include <concepts>
#include <type_traits>

#include "core/result.hpp"

namespace exactile::results_file {

template <class Record, class Wanted>
concept Is = std::same_as<std::remove_const_t<Record>, Wanted>;

void members(Is<Evidence> auto& evidence, auto& file) {
  file.required("kind", evidence.kind);
  file.required("cases", evidence.cases);
  file.always("unspecified", evidence.unspecified);
  file.optional("seed", evidence.seed);
  file.optional("assumptions", evidence.assumptions);
  file.optional("tolerance", evidence.tolerance);
  file.optional("unverified", evidence.unverified);
}

void members(Is<InputRange> auto& range, auto& file) {
  file.required("first", range.first);
  file.required("last", range.last);
}

void members(Is<WitnessCodes> auto& codes, auto& file) {
  file.required("from", codes.from);
  file.required("to", codes.to);
  file.hex("input", codes.input);
  file.hex("expected", codes.expected);
  file.hex("actual", codes.actual);
  file.hex("inner", codes.inner);
  file.hex("outer", codes.outer);
  file.optional("values", codes.values);
}

void members(Is<BinadeCount> auto& binade, auto& file) {
  file.required("negative", binade.negative);
  file.required("binade", binade.binade);
  file.required("count", binade.count);
}

void members(Is<Finding> auto& finding, auto& file) {
  file.required("cause", finding.cause);
  file.always("message", finding.message);
  file.always("count", finding.count);
  file.optional("ranges", finding.ranges);
  file.optional("more_ranges", finding.has_more_ranges);
  file.optional("witness", finding.witness);
  file.replay("replay", finding);
  file.optional("codes", finding.codes);
  file.optional("binades", finding.binades);
  file.optional("lanes", finding.lanes);
  file.optional("waiver", finding.waiver);
}

void members(Is<CoveragePoint> auto& point, auto& file) {
  file.required("seconds", point.seconds);
  file.required("cases", point.cases);
  file.required("features", point.features);
}

void members(Is<CampaignRecord> auto& campaign, auto& file) {
  file.always("corpus", campaign.corpus);
  file.always("coverage", campaign.coverage);
  file.always("never_reached", campaign.never_reached);
}

void members(Is<SeededFaultRecord> auto& fault, auto& file) {
  file.required("kind", fault.kind);
  file.required("tier", fault.tier);
  file.always("caught_by", fault.caught_by);
  file.always("cases", fault.cases);
  file.always("typical_test_catches", fault.typical_test_catches);
}

void members(Is<CoreGroup> auto& group, auto& file) {
  file.required("cores", group.cores);
  file.required("busy_cycles", group.busy_cycles);
}

void members(Is<BufferUse> auto& buffer, auto& file) {
  file.required("name", buffer.name);
  file.required("bytes", buffer.bytes);
}

void members(Is<Activity> auto& activity, auto& file) {
  file.required("agent", activity.agent);
  file.required("name", activity.name);
  file.required("start", activity.start);
  file.required("cycles", activity.cycles);
}

void members(Is<SimulationRecord> auto& simulation, auto& file) {
  file.required("planner", simulation.planner);
  file.required("machine", simulation.machine);
  file.required("machine_cores", simulation.machine_cores);
  file.required("memory", simulation.memory);
  file.required("cycles", simulation.cycles);
  file.required("agents", simulation.agents);
  file.always("work", simulation.work);
  file.always("buffers", simulation.buffers);
  file.always("timeline", simulation.timeline);
  file.always("timeline_cycles", simulation.timeline_cycles);
}

void members(Is<Result> auto& result, auto& file) {
  file.required("id", result.id);
  file.required("status", result.status);
  file.required("evidence", result.evidence);
  file.always("findings", result.findings);
  file.optional("subject", result.subject);
  file.optional("description", result.description);
  file.optional("source", result.source);
  file.optional("details", result.details);
  file.seconds("seconds", result.seconds);
  file.optional("campaign", result.campaign);
  file.optional("seeded_fault", result.seeded_fault);
  file.optional("simulations", result.simulations);
}

void members(Is<WaiverRecord> auto& waiver, auto& file) {
  file.required("id", waiver.id);
  file.required("reason", waiver.reason);
  file.always("expires", waiver.expires);
  file.always("scope", waiver.scope);
  file.required("state", waiver.state);
  file.optional("max_count", waiver.max_count);
}

void members(Is<Shard> auto& shard, auto& file) {
  file.required("index", shard.index);
  file.required("count", shard.count);
}

/// All but the results, which are written a line at a time.
void members(Is<Run> auto& run, auto& file) {
  file.always("label", run.label);
  file.always("meta", run.meta);
  file.always("environment", run.environment);
  file.optional("input_hashes", run.input_hashes);
  file.optional("waivers", run.waivers);
  file.optional("shard", run.shard);
  file.optional("job", run.job);
}

}  // namespace exactile::results_file
