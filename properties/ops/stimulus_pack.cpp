#include "properties/ops/stimulus_pack.hpp"

#include <algorithm>

#include "core/hash.hpp"
#include "properties/judge/frequency.hpp"
#include "properties/judge/placement.hpp"
#include "properties/judge/replay_file.hpp"
#include "properties/judge/stimulus.hpp"
#include "properties/judge/sweep.hpp"
#include "properties/ops/op_subject.hpp"
#include "properties/ops/op_trial.hpp"
#include "properties/ops/pins.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;

constexpr const char* kManifest = "manifest.json";
constexpr std::uintmax_t kMaxManifestBytes = 64 << 20;

/// Hard values in every lane, then the stimulus, then hard values in a ragged tail. The stimulus is shuffled,
/// so that neighbours differ and a shifted or untouched output cannot pass for a right one.
Observations pack_stimulus(const Conversion& conversion, std::uint64_t seed) {
  Observations stimulus = expect_stimulus(conversion, seed);
  const Observations hard = hard_values(conversion, stimulus);
  Random random(seed);
  for (std::size_t i = stimulus.size(); i > 1; --i) std::swap(stimulus[i - 1], stimulus[random.next() % i]);
  Observations all;
  for (std::size_t turn = 0; turn < hard.size(); ++turn) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) all.push_back(hard[(turn + lane) % hard.size()]);
  }
  all.insert(all.end(), stimulus.begin(), stimulus.end());
  if (conversion.needs_random_bits()) {
    for (const Code input : frequency_probes(conversion, seed, 1 << 18))
      all.push_back(expect(conversion, input, random.next() & low_bits(conversion.policy().random_bits)));
  }
  for (std::size_t i = 0; !hard.empty() && (i < hard.size() || all.size() % kLanes != kLanes - 1); ++i)
    all.push_back(hard[i % hard.size()]);
  return all;
}

class PackWriter {
 public:
  PackWriter(Path folder, const PackOptions& options) : folder_(std::move(folder)), options_(options) {
    require(is_tensor_file("pack" + options.extension),
            "unknown file type '{}'; choose from bin, npy, npz, safetensors, hex",
            options.extension.substr(1));
    // Outputs that were captured for the old inputs would be lost to all use.
    require(!std::filesystem::exists(folder_ / kManifest), "{} already holds a pack; name another folder",
            folder_.string());
  }

  /// Writes the codes that `code_at` gives, and returns the file's entry in the manifest.
  template <class CodeAt>
  Json add(const std::string& stem, const Format& format, const Shape& shape, CodeAt code_at) const {
    const Path path = folder_ / (stem + options_.extension);
    require(!std::filesystem::exists(path), "{} is in the way; name another folder", path.string());
    std::filesystem::create_directories(path.parent_path());
    TensorWriter writer(path, {format, shape}, applicable(options_.layout, TensorPath(path).kind, format));
    constexpr std::int64_t kChunk = 1 << 16;
    std::vector<Code> codes;
    for (std::int64_t size = element_count(shape), i = 0; i < size; codes.clear()) {
      while (i < size && std::ssize(codes) < kChunk) codes.push_back(code_at(i++));
      writer.write(pack_codes(codes, format.bytes()));
    }
    writer.commit();
    return {{"file", stem + options_.extension},
            {"format", format.label()},
            {"shape", shape},
            {"hash", hash_file(path)}};
  }

  void finish(Json manifest) const {
    manifest.update({{"schema", kPackSchema},
                     {"seed", options_.seed},
                     {"byte_order", name_of(options_.layout.byte_order)},
                     {"packing", name_of(options_.layout.packing)}});
    write_text(folder_ / kManifest, json_text(manifest));
  }

 private:
  Path folder_;
  const PackOptions& options_;
};

Path inside(const Path& folder, const std::string& name) {
  const Path relative = Path(name).lexically_normal();
  require(relative.is_relative() && !relative.empty() && *relative.begin() != "..",
          "'{}' is outside the pack", name);
  return folder / relative;
}

Path checked_file(const Path& folder, const Json& entry) {
  const Path path = inside(folder, entry.at("file"));
  require(entry.at("hash") == hash_file(path), "{} has changed since the pack was written: its hash differs",
          path.string());
  return path;
}

}  // namespace

std::string write_pack(const Path& folder, const Conversion& conversion, const PackOptions& options) {
  if (options.exhaustive) require_sweepable(conversion.from());
  require(!options.exhaustive || !conversion.needs_random_bits(),
          "an exhaustive pack cannot have random bits");
  const PackWriter writer(folder, options);
  const bool counts_up = options.exhaustive && conversion.from().bits == 32;
  const Observations stimulus = counts_up ? Observations{} : pack_stimulus(conversion, options.seed);
  // A packed file cannot say that its last byte is half empty.
  const bool is_packed = options.layout.packing != Packing::none && can_pack(conversion.from());
  const Shape shape = {counts_up ? std::int64_t{1} << 32
                                 : std::ssize(stimulus) / (is_packed ? 8 : 1) * (is_packed ? 8 : 1)};
  Json manifest = {{"conversion", conversion_json(conversion)}, {"id", conversion.id()}};
  manifest["input"] = writer.add("input", conversion.from(), shape,
                                 [&](std::int64_t i) { return counts_up ? i : stimulus[i].input; });
  if (!counts_up)
    manifest["expected"] = writer.add("expected", conversion.to(), shape,
                                      [&](std::int64_t i) { return stimulus[i].expected.code; });
  if (conversion.needs_random_bits())
    manifest["random"] = writer.add("random", random_bits_format(conversion.policy().random_bits), shape,
                                    [&](std::int64_t i) { return stimulus[i].random; });
  writer.finish(manifest);
  return fmt::format("{} inputs of {} in {}", shape[0], conversion.id(),
                     (folder / ("input" + options.extension)).string());
}

std::string write_pack(const Path& folder, const Op& op, const PackOptions& options) {
  const Pins pins(op, options.pins);
  const PackWriter writer(folder, options);
  Json cases = Json::array();
  for (RandomDraw draw(options.seed); std::ssize(cases) < options.cases;) {
    std::optional<OpCase> c = pins.draw(draw);
    const std::optional<OpTrial> trial = c ? begin_trial(op, std::move(*c)) : std::nullopt;
    if (!trial || trial->expected.at("out").size() == 0) continue;
    const std::string name = fmt::format("case-{:04}", cases.size());
    Json entry = {{"folder", name}, {"attributes", all_attributes(trial->c)}};
    for (const auto& [key, tensors] :
         {std::pair("inputs", &trial->c.tensors), {"expected", &trial->expected}}) {
      for (const auto& [stem, tensor] : *tensors) {
        const std::string file =
            fmt::format("{}/{}{}", name, tensors == &trial->expected ? "expected-" : "", stem);
        entry[key][stem] =
            writer.add(file, tensor.format, tensor.shape, std::bind_front(&Tensor::at, &tensor));
      }
    }
    cases.push_back(entry);
  }
  writer.finish({{"op", op.name}, {"cases", cases}});
  return fmt::format("{} cases of {} in {}", cases.size(), op.name, folder.string());
}

StimulusPack read_pack(const Path& folder) {
  const std::string text = read_text(folder / kManifest, kMaxManifestBytes);
  return reading_json((folder / kManifest).string(), [&] {
    const Json manifest = parse_json(text);
    require_schema(manifest, kPackSchema, "pack's manifest");
    StimulusPack pack;
    pack.layout = {
        .byte_order = parse_name<ByteOrder>(manifest.at("byte_order").get<std::string>(), "byte order"),
        .packing = parse_name<Packing>(manifest.at("packing").get<std::string>(), "packing")};
    if (manifest.contains("conversion")) {
      pack.conversion = conversion_of(manifest["conversion"]);
      pack.input = checked_file(folder, manifest.at("input"));
      if (manifest.contains("random")) checked_file(folder, manifest["random"]);
      return pack;
    }
    pack.op = &find_op(manifest.at("op").get<std::string>());
    for (const Json& entry : manifest.at("cases")) {
      StimulusPack::Case& one = pack.cases.emplace_back(StimulusPack::Case{
          inside("", entry.at("folder")).string(), {pack.op->name, {}, entry.at("attributes")}});
      for (const auto& [name, file] : entry.at("inputs").items()) {
        const Path path = checked_file(folder, file);
        const Format format = find_format(file.at("format").get<std::string>());
        const RawLayout layout = applicable(pack.layout, TensorPath(path).kind, format);
        TensorReader reader(path, format, {layout});
        require_length(reader, path.string(), element_count(file.at("shape").get<Shape>()), layout.packing);
        reader.read((one.c.tensors[name] = Tensor::zeros(format, file["shape"].get<Shape>())).bytes);
      }
      for (const auto& [name, file] : entry.at("expected").items()) one.outputs.push_back(name);
    }
    return pack;
  });
}

Path find_tensor_file(const Path& folder, const std::string& stem) {
  std::vector<Path> found;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (same_name(entry.path().stem().string(), stem) && is_tensor_file(entry.path()))
      found.push_back(entry.path());
  }
  require(!found.empty(), "capture error: {} has no {}.bin, nor a file of that name of another type",
          folder.string(), stem);
  require(found.size() == 1, "{} has {} files named {}; leave one", folder.string(), found.size(), stem);
  return found.front();
}

}  // namespace exactile
