#include <algorithm>
#include <array>

#include "core/json.hpp"
#include "core/tensor_files/stored_array.hpp"

namespace exactile {
namespace {

// A checkpoint takes about 100 bytes of header for each tensor.
constexpr std::uint64_t kMaxHeaderBytes = 16 << 20;

struct Dtype {
  std::string_view name;
  std::string_view format;
};

constexpr auto kDtypes = std::to_array<Dtype>({{"F64", "float64"},
                                               {"F32", "float32"},
                                               {"F16", "float16"},
                                               {"BF16", "bfloat16"},
                                               {"F8_E4M3", "float8_e4m3fn"},
                                               {"F8_E5M2", "float8_e5m2"},
                                               {"F8_E8M0", "float8_e8m0fnu"},
                                               {"F8_E4M3FNUZ", "float8_e4m3fnuz"},
                                               {"F8_E5M2FNUZ", "float8_e5m2fnuz"},
                                               {"F4", "float4_e2m1fn"},
                                               {"I64", "int64"},
                                               {"I32", "int32"},
                                               {"I16", "int16"},
                                               {"I8", "int8"},
                                               {"U64", "uint64"},
                                               {"U32", "uint32"},
                                               {"U16", "uint16"},
                                               {"U8", "uint8"}});

const Dtype* dtype_of(const Format& format) {
  const auto* known = std::ranges::find(kDtypes, format.name, &Dtype::format);
  return known == kDtypes.end() ? nullptr : known;
}

std::string unsigned_dtype(const Format& format) { return fmt::format("U{}", 8 * format.bytes()); }

std::int64_t whole_number(const nlohmann::json& json) {
  require(json.is_number_unsigned() && json.get<std::uint64_t>() >> 62 == 0,
          "its header has something other than a size where one is due");
  return json;
}

}  // namespace

StoredArray open_safetensors(const Path& path, const std::string& name, const std::optional<Format>& format) {
  std::ifstream stream = open_input(path);
  const std::uint64_t size = std::filesystem::file_size(path);
  std::uint64_t length = 0;
  require(stream.read(reinterpret_cast<char*>(&length), sizeof length).good(), "its header is cut short");
  require(length <= size - sizeof length, "its header claims {} bytes, and the file has {}", length, size);
  require(length <= kMaxHeaderBytes, "its header has {} bytes; the limit is {}", length, kMaxHeaderBytes);
  std::string text(length, '\0');
  stream.read(text.data(), std::ssize(text));
  nlohmann::json header = parse_json(text);
  require(header.is_object(), "its header is not a JSON object");
  header.erase("__metadata__");

  std::vector<std::string> names;
  for (const auto& [key, value] : header.items()) names.push_back(key);
  const nlohmann::json& entry = header[names[choose_array(names, name)]];
  const std::string dtype = entry.at("dtype");
  const auto* known = std::ranges::find(kDtypes, dtype, &Dtype::name);
  const auto stated = known == kDtypes.end() ? std::nullopt : std::optional(find_format(known->format));
  StoredArray array{choose_format(dtype, stated, format, [&](const Format& wanted) {
    return dtype == unsigned_dtype(wanted) && !(wanted.is_integer() && wanted.bits >= 8) &&
           (wanted.bits <= 16 || dtype_of(wanted) == nullptr);
  })};
  require(entry.at("shape").is_array(), "its header has a shape that is not a list");
  for (const nlohmann::json& extent : entry["shape"]) array.shape.push_back(whole_number(extent));
  if (dtype == "F4") array.packing = Packing::low_first;

  const std::int64_t begin = whole_number(entry.at("data_offsets").at(0));
  const std::int64_t end = whole_number(entry.at("data_offsets").at(1));
  const std::int64_t count = element_count(array.shape);
  const auto data = static_cast<std::int64_t>(size - sizeof length - length);
  require(end <= data, "it is too short: its header claims {} bytes of data, and there are {}", end, data);
  require_data_bytes(array.shape,
                     dtype == "F4" ? packed_bytes(array.format, count) : count * array.format.bytes(),
                     end - begin);
  stream.seekg(begin, std::ios::cur);
  array.source = source_of(std::move(stream));
  return array;
}

std::string safetensors_header(const std::string& name, const Format& format, const Shape& shape) {
  const Dtype* known = dtype_of(format);
  // F4 is packed, and we write one code a byte.
  const bool is_named = known != nullptr && format.bits >= 8;
  std::string header = json_text({{name,
                                   {{"dtype", is_named ? std::string(known->name) : unsigned_dtype(format)},
                                    {"shape", shape},
                                    {"data_offsets", {0, element_count(shape) * format.bytes()}}}}});
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const std::uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header;
}

}  // namespace exactile
