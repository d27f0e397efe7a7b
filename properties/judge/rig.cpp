#include "properties/judge/rig.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/error.hpp"

namespace exactile {
namespace {

std::byte* place(const GuardedMemory& memory, std::size_t count, int slack, int bytes) {
  return slack == Placement::kAtStart ? memory.begin() : memory.end() - (count + slack) * bytes;
}

/// The buffers here are aligned to their elements.
template <class Element, class Visit>
void for_each_code(std::byte* codes, int bytes, std::span<Element> elements, Visit visit) {
  with_storage_type(bytes, [&]<class Stored>(Stored) {
    auto* code = reinterpret_cast<Stored*>(codes);
    for (Element& element : elements) visit(*code++, element);
  });
}

}  // namespace

Rig::Rig(const Conversion& conversion, const Subject& subject, Tolerance tolerance)
    : conversion_(conversion),
      subject_(subject),
      tolerance_(tolerance),
      in_((kMaxElements + RedZones::kBytes) * conversion.from().bytes()),
      out_((kMaxElements + RedZones::kBytes) * conversion.to().bytes()),
      call_(subject.start()) {}

Elements Rig::buffers(std::size_t count, Placement placement) const {
  const auto is_valid = [](int slack) { return slack >= Placement::kAtStart && slack <= RedZones::kBytes; };
  require(count <= kMaxElements && is_valid(placement.in) && is_valid(placement.out),
          "a call is too long, or misplaced");
  return {place(in_, count, placement.in, conversion_.from().bytes()),
          place(out_, count, placement.out, conversion_.to().bytes()), count};
}

// Each output starts as its expected code with some bits flipped, so that one left alone can never pass.
void Rig::call_with_fill(std::span<const Observation> elements, const Elements& buffers, Code flip) {
  const int in_bytes = conversion_.from().bytes();
  const int out_bytes = conversion_.to().bytes();
  auto* in = const_cast<std::byte*>(buffers.in);
  for_each_code(in, in_bytes, elements, [](auto& code, const Observation& o) { code = o.input; });
  for_each_code(buffers.out, out_bytes, elements,
                [=](auto& code, const Observation& o) { code = o.expected.code ^ flip; });
  const RedZones zones(out_, {buffers.out, elements.size() * out_bytes});
  call_(buffers);
  zones.check("output");
  for_each_code(in, in_bytes, elements, [](Code code, const Observation& o) {
    if (code != o.input) throw SubjectFault("out-of-bounds", "writes to its input");
  });
}

void Rig::run(std::span<Observation> elements, Placement placement) {
  Elements placed = buffers(elements.size(), placement);
  if (conversion_.needs_random_bits()) {
    random_.resize(elements.size());
    std::ranges::transform(elements, random_.begin(), &Observation::random);
    placed.random = random_.data();
  }
  const int bytes = conversion_.to().bytes();
  // Both flips change the exponent's top bit, so neither fill is a NaN where one is expected.
  const Code top = Code{1} << (conversion_.to().bits - 2);
  const Code first_flip = (top | 0x5555555555555555) & conversion_.to().mask();
  // They must differ, or a value that is merely wrong would match both. With two bits, `top` does not.
  const Code second_flip = first_flip == top ? conversion_.to().mask() : top;
  call_with_fill(elements, placed, first_flip);
  bool suspect = false;
  for_each_code(placed.out, bytes, elements, [&](Code code, Observation& o) {
    o.actual = code;
    tolerance_.apply(conversion_, o);
    if (code == (o.expected.code ^ first_flip)) suspect = true;
  });
  if (!suspect) return;
  call_with_fill(elements, placed, second_flip);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i].actual == (elements[i].expected.code ^ first_flip) &&
        load_code(placed.out, i, bytes) == (elements[i].expected.code ^ second_flip)) {
      throw SubjectFault("unwritten", fmt::format("leaves output element {} unwritten", i));
    }
  }
}

std::optional<SubjectFault> Rig::attempt(Call& call) {
  try {
    run(call.elements, call.placement);
    return std::nullopt;
  } catch (const SubjectFault& fault) {
    return fault;
  }
}

}  // namespace exactile
