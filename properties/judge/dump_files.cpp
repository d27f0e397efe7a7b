#include "properties/judge/dump_files.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

// Small enough to stay in cache between the read and the comparison.
constexpr std::int64_t kChunkElements = 1 << 15;

bool is_one_file(const DumpFiles& files) {
  std::error_code missing;
  return files.input.array == files.output.array &&
         std::filesystem::equivalent(files.input.file, files.output.file, missing);
}

bool are_case_columns(const std::vector<int>& widths, const Conversion& conversion) {
  const std::vector<int> due = {2 * conversion.from().bytes(), 2 * conversion.to().bytes(), 2};
  return (widths.size() == 2 || widths.size() == 3) && std::equal(widths.begin(), widths.end(), due.begin());
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

TensorPath dump_path(const Path& name, const Conversion& conversion) {
  try {
    if (!is_tensor_file(name) && are_case_columns(hex_column_widths(name), conversion))
      return {name, FileKind::hex};
  } catch (const InputError&) {
    return name;  // which says what the name should be
  }
  return name;
}

void require_length(const TensorReader& output, const std::string& name, std::int64_t due, Packing packing) {
  const Format& format = output.layout().format;
  const std::int64_t size = output.size();
  if (size == due || (packing != Packing::none && size > due && (size - due) * format.bits < 8)) return;
  const char* hint =
      size < due ? "" : "; a header needs --offset, and padded rows need --row-length and --row-pitch";
  if (packing == Packing::none && can_pack(format) && size == packed_bytes(format, due))
    hint = "; packed codes need --packing";
  throw InputError("{}: capture error: it is too {}, with {} {} elements where {} are due{}", name,
                   size < due ? "short" : "long", size, format.name, due, hint);
}

bool shapes_agree(const Shape& a, const Shape& b) {
  return a.size() <= 1 || b.size() <= 1 || without_ones(a) == without_ones(b);
}

ReadOptions DumpReader::options_for(const Conversion& conversion, const DumpFiles& files, bool is_output) {
  const TensorPath& path = is_output ? files.output : files.input;
  ReadOptions options{is_output ? files.output_layout : files.input_layout};
  const OnUnknown note = [this](std::int64_t position, std::int64_t line) {
    chunk_.unknown.emplace_back(position, line);
  };
  if (is_output || (path.kind == FileKind::hex && !has_spare_bits(conversion.from())))
    options.on_unknown = note;
  const bool is_both = is_one_file(files);
  require(!is_both || path.kind == FileKind::hex,
          "{} is both the input and the output; only hex lines of `input output` can be", path.file.string());
  if (path.kind != FileKind::hex || options.raw.packing != Packing::none) return options;

  open_input(path.file);
  const std::vector<int> widths = reading(path.file.string(), [&] { return hex_column_widths(path.file); });
  const bool has_columns = widths.size() == 2 || widths.size() == 3;
  require(
      !is_both || has_columns,
      "{}: to be both the input and the output, it needs lines of `input output`, or `input output flags`",
      path.file.string());
  // Beside another file, only words of unequal widths show that the lines are cases and not rows of memory.
  const bool looks_like_cases =
      are_case_columns(widths, conversion) && std::ranges::count(widths, widths[0]) != std::ssize(widths);
  if (!is_both && !looks_like_cases) return options;
  options.column = {is_output ? 1 : 0, static_cast<int>(widths.size())};
  has_flags_ = has_flags_ || (is_output && widths.size() == 3);
  return options;
}

DumpReader::DumpReader(const Conversion& conversion, const DumpFiles& files)
    : input_(files.input, conversion.from(), options_for(conversion, files, false)),
      output_(files.output, conversion.to(), options_for(conversion, files, true)) {
  require(size() > 0, "{}: it holds no elements", files.input.file.string());
  require_length(output_, files.output.file.string(), size(), files.output_layout.packing);
  const Shape& in = input_.layout().shape;
  const Shape& out = output_.layout().shape;
  const bool both_state_shapes = states_format(files.input.kind) && states_format(files.output.kind);
  require(!both_state_shapes || shapes_agree(in, out), "the input has shape {}, and the output {}",
          to_string(in), to_string(out));
  if (files.random) random_.emplace(*files.random, conversion.policy().random_bits, input_.layout());
}

const DumpChunk* DumpReader::next() {
  chunk_.start += static_cast<std::int64_t>(chunk_.count);
  chunk_.count = std::min(kChunkElements, size() - chunk_.start);
  if (chunk_.count == 0) return nullptr;
  chunk_.unknown.clear();
  chunk_.in.resize(chunk_.count * input_.layout().format.bytes());
  chunk_.out.resize(chunk_.count * output_.layout().format.bytes());
  input_.read(chunk_.in);
  output_.read(chunk_.out);
  std::ranges::sort(chunk_.unknown);
  if (random_) {
    chunk_.random.resize(chunk_.count);
    random_->read(chunk_.random);
  }
  return &chunk_;
}

}  // namespace exactile
