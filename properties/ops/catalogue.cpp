#include <charconv>

#include "core/error.hpp"
#include "properties/ops/op.hpp"

namespace exactile {

const std::vector<Op>& all_ops() {
  static const std::vector<Op> ops = [] {
    std::vector<Op> list;
    for (const auto family : {decompress_ops, broadcast_ops, rowwise_ops, scatter_ops})
      std::ranges::move(family(), std::back_inserter(list));
    return list;
  }();
  return ops;
}

const Op& find_op(std::string_view name) { return find_named(all_ops(), name, "op"); }

const Tensor& OpCase::tensor(const std::string& key) const {
  require(tensors.contains(key), "{} needs {}=FILE", op, key);
  return tensors.at(key);
}

std::string OpCase::word(const std::string& key) const {
  if (attributes.contains(key)) return attributes.at(key);
  const std::string& fallback = find_named(find_op(op).parameters, key, "key").fallback;
  require(!fallback.empty(), "{} needs a value for {}", op, key);
  return fallback;
}

std::int64_t OpCase::integer(const std::string& key) const {
  const std::string text = word(key);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  require(error == std::errc{} && end == text.data() + text.size(), "{} must be a whole number, not '{}'",
          key, text);
  return value;
}

bool OpCase::flag(const std::string& key) const {
  return find_name(spellings("false", "true", "0", "1"), word(key), "value for " + key) % 2 == 1;
}

OpCase OpCase::with(const std::map<std::string, std::string>& changes) const {
  OpCase changed = *this;
  for (const auto& [key, value] : changes) changed.attributes[key] = value;
  return changed;
}

}  // namespace exactile
