#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/findings.hpp"
#include "core/own_format.hpp"
#include "reports/sections.hpp"

namespace exactile::reports {
namespace {

struct Formats {
  Format from;
  Format to;
};

/// Nothing if they are not ones that results.json describes by itself.
std::optional<Formats> formats_of(const WitnessCodes& codes) {
  if (is_definition_file(codes.from) || is_definition_file(codes.to)) return std::nullopt;
  try {
    return Formats{find_format(codes.from), find_format(codes.to)};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string value_text(const WitnessCodes& codes, const char* name) {
  return codes.values.contains(name) ? codes.values.at(name) : "";
}

/// Long double holds every 64-bit integer. NaN if there is no number.
long double value_of(const WitnessCodes& codes, const char* name) {
  std::string text = value_text(codes, name);
  if (const std::size_t dots = text.find("..."); dots != std::string::npos) text.erase(dots, 3);
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);
  return end == text.c_str() ? NAN : value;
}

int mantissa_width(const Format& format, Code code) {
  if (format.is_integer()) return format.bits - (format.is_signed ? 1 : 0);
  if (format.family == Family::floating) return format.mantissa_bits;
  // HiFloat8's prefix says how wide its exponent is; the denormals are all exponent.
  const Code magnitude = code & format.magnitude_mask();
  if (magnitude < 0x40) return magnitude < 0x08 ? 0 : 3;
  return magnitude < 0x60 ? 2 : 1;
}

/// How many places of the input lie below the target's last.
int dropped_places(const Formats& formats, const WitnessCodes& codes) {
  const long double value = std::abs(value_of(codes, "input"));
  if (!std::isnormal(value)) return 0;
  // A long decimal is cut short, which would put a power of two in the binade below.
  const int width = mantissa_width(formats.from, codes.input);
  const int binade = std::ilogb((codes.input & low_bits(width)) == 0 ? value * 1.25L : value);
  if (binade > formats.to.max_exponent()) return 0;
  return std::max(formats.to.spacing(binade) - formats.from.spacing(binade), 0);
}

/// For an input near the tie: -1 if it falls short, 0 if it is the tie, and 1 if it is past. The decimals are
/// too coarse to tell.
int side_of_tie(const Formats& formats, const WitnessCodes& codes) {
  const int places = dropped_places(formats, codes);
  Code significand = magnitude_of(formats.from, codes.input);
  const Code hidden_bit = low_bits(mantissa_width(formats.from, codes.input)) + 1;
  if (!formats.from.is_integer() && significand >= hidden_bit)
    significand = significand % hidden_bit + hidden_bit;
  const Code rest = significand & low_bits(places);
  const Code half = low_bits(places) / 2 + 1;
  if (rest == half) return 0;
  return rest < half ? -1 : 1;
}

/// Takes from the witness a field that begins with the code, and gives the rest of it.
std::string take_value(Facts& witness, const char* name, const std::string& hex) {
  const auto field = std::ranges::find_if(
      witness, [&](const auto& f) { return f.first == name && f.second.starts_with(hex + " "); });
  if (field == witness.end()) return "";
  std::string value = field->second.substr(hex.size());
  witness.erase(field);
  return value;
}

View bits_row(Facts& witness, const char* name, const Format& format, Code code, Code marked) {
  // Bits `high - 1` down to `low`, in runs that are all marked or all not.
  const auto field = [&](int high, int low) {
    Views runs;
    while (high > low) {
      const Code mark = marked >> (high - 1) & 1;
      std::string digits;
      for (; high > low && (marked >> (high - 1) & 1) == mark; --high)
        digits += (code >> (high - 1) & 1) != 0 ? '1' : '0';
      runs.push_back({{"digits", digits}, {"marked", mark != 0}});
    }
    return View{{"runs", runs}};
  };
  const int sign = format.bits - (format.is_signed ? 1 : 0);
  const int mantissa = mantissa_width(format, code);
  const int top = std::max(format.bits, static_cast<int>(std::bit_width(code)));  // with any stray bits
  return {{"name", name},
          {"format", format.name},
          {"fields", Views{field(top, sign), field(sign, mantissa), field(mantissa, 0)}},
          {"hex", format.hex(code)},
          {"value", take_value(witness, name, format.hex(code))}};
}

View bits_view(const Formats& formats, const WitnessCodes& codes, Facts& witness) {
  const Code dropped =
      low_bits(std::min(dropped_places(formats, codes), mantissa_width(formats.from, codes.input)));
  return {
      {"rows", Views{bits_row(witness, "input", formats.from, codes.input, dropped),
                     bits_row(witness, "expected", formats.to, codes.expected, 0),
                     bits_row(witness, "actual", formats.to, codes.actual, codes.actual ^ codes.expected)}},
      {"wide", std::max(formats.from.bits, formats.to.bits) > 32},
      {"any_dropped", dropped != 0},
      {"any_integer", formats.from.is_integer() || formats.to.is_integer()}};
}

/// The input between its two neighbours in the target, the lesser on the left.
View number_line(const Formats& formats, const WitnessCodes& codes, Facts& witness) {
  const Format& to = formats.to;
  constexpr double kLeft = 22;
  constexpr double kRight = 78;
  const long double inner = value_of(codes, "inner");
  const long double outer = value_of(codes, "outer");
  const long double low = std::min(inner, outer);
  long double along = (value_of(codes, "input") - low) / std::abs(outer - inner);
  if (!std::isfinite(along) || along < 0 || along > 1) return {};
  const char* label = "input";
  if (constexpr long double kVisible = 0.03L; std::abs(along - 0.5L) < kVisible) {
    const int side = side_of_tie(formats, codes);
    along = 0.5L + kVisible * side * (inner < outer ? 1 : -1);
    label = std::array{"input, just short of the tie", "input, on the tie", "input, just past the tie"}.at(
        side + 1);
  }
  take_value(witness, "neighbours", to.hex(codes.inner));

  const auto neighbour = [&](bool is_inner, double x) -> View {
    const Code code = is_inner ? codes.inner : codes.outer;
    return {{"x", x},
            {"hex", to.hex(code)},
            {"value", value_text(codes, is_inner ? "inner" : "outer")},
            {"expected", code == codes.expected},
            {"actual", code == codes.actual}};
  };
  Views outside;
  for (const auto& [name, code] :
       {std::pair("expected", codes.expected), std::pair("actual", codes.actual)}) {
    if (code != codes.inner && code != codes.outer)
      outside.push_back({{"name", name}, {"hex", to.hex(code)}, {"value", value_text(codes, name)}});
  }
  return {{"neighbours", Views{neighbour(inner < outer, kLeft), neighbour(inner > outer, kRight)}},
          {"x", kLeft + (kRight - kLeft) * static_cast<double>(along)},
          {"pointer", label},
          {"outside", outside}};
}

/// Mismatches by the input's binade: positive inputs above the axis, and negative ones below.
View binades_view(const std::vector<BinadeCount>& binades, const std::optional<Formats>& formats) {
  if (binades.empty()) return {};
  constexpr double kHeight = 36;
  constexpr std::int64_t kMostColumns = 96;
  const auto [least, most] = std::ranges::minmax(binades, {}, &BinadeCount::binade);
  std::int64_t first = least.binade;
  std::int64_t last = most.binade;
  // What the target can hold, of what the source can, is the backdrop.
  const auto least_of = [](const Format& format) { return format.spacing(-100'000); };
  const std::int64_t held_first = formats ? std::max(least_of(formats->from), least_of(formats->to)) : first;
  const std::int64_t held_last =
      formats ? std::min(formats->from.max_exponent(), formats->to.max_exponent()) : last;
  first = std::min(first, held_first) - 1;
  last = std::max(last, held_last) + 1;
  const std::int64_t step = (last - first) / kMostColumns + 1;
  const std::int64_t columns = (last - first) / step + 1;
  const auto x_of = [&](std::int64_t binade) {
    return percent(static_cast<double>(binade - first), static_cast<double>(columns * step));
  };

  std::map<std::pair<bool, std::int64_t>, std::uint64_t> counts;
  std::uint64_t tallest = 0;
  for (const auto& [negative, binade, count] : binades)
    tallest = std::max(tallest, counts[{negative, binade - (binade - first) % step}] += count);
  const auto bar = [&](const auto& entry) -> View {
    const auto [negative, binade] = entry.first;
    const double height = std::max(kHeight * percent(entry.second, tallest) / 100, 2.0);
    return {{"x", x_of(binade)},
            {"y", negative ? kHeight + 1 : kHeight - height},
            {"height", height},
            {"title", fmt::format("{} {} from 2^{} to 2^{}", grouped(entry.second),
                                  negative ? "negative" : "positive", binade, binade + step)}};
  };
  const View held = {{"x", x_of(held_first)}, {"width", x_of(held_last + 1) - x_of(held_first)}};
  return {{"bars", views_of(counts, bar)},
          {"width", 0.85 * x_of(first + step)},
          {"held", formats && held_first <= held_last ? held : View()},
          {"first", std::to_string(first)},
          {"last", std::to_string(first + columns * step)},
          {"least", std::to_string(least.binade)},
          {"most", std::to_string(std::int64_t{most.binade} + 1)},
          {"tallest", tallest}};
}

View lanes_view(const std::vector<std::uint64_t>& lanes) {
  constexpr std::size_t kLanes = 64;
  constexpr double kHeight = 73;
  const std::uint64_t tallest = lanes.empty() ? 0 : std::ranges::max(lanes);
  if (tallest == 0) return {};
  Views bars;
  std::vector<std::string> hit;
  for (std::size_t lane = 0; lane < std::min(lanes.size(), kLanes); ++lane) {
    if (lanes[lane] == 0) continue;
    const double height = std::max(kHeight * percent(lanes[lane], tallest) / 100, 2.0);
    bars.push_back({{"x", percent(lane, kLanes)},
                    {"y", kHeight - height},
                    {"height", height},
                    {"title", fmt::format("{} at position {}", grouped(lanes[lane]), lane)}});
    hit.push_back(std::to_string(lane));
  }
  return {{"bars", bars},
          {"where",
           hit.size() <= 8 ? "only at " + joined(hit, ", ") : fmt::format("at {} of the 64", hit.size())},
          {"tallest", tallest}};
}

}  // namespace

View witness_pictures(const Finding& finding) {
  const WitnessCodes codes = finding.codes.value_or(WitnessCodes{});
  const std::optional<Formats> formats = finding.codes ? formats_of(codes) : std::nullopt;
  Facts witness = witness_of(finding);
  const View bits = formats ? bits_view(*formats, codes, witness) : View();
  const View line = formats ? number_line(*formats, codes, witness) : View();
  return {{"bits", bits},
          {"others", facts_view(witness)},
          {"line", line},
          {"binades", binades_view(finding.binades, formats)},
          {"lanes", lanes_view(finding.lanes)}};
}

}  // namespace exactile::reports
