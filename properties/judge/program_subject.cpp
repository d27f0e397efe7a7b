#include "properties/judge/program_subject.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "properties/judge/rig.hpp"

namespace exactile {
namespace {

/// The program's view of one side of a call: the rig's own buffer, or a packed copy that ends at a guard
/// page.
class Side {
 public:
  Side(Format format, Packing packing) : format_(std::move(format)), packing_(packing) {
    if (packing != Packing::none && can_pack(format_)) packed_.emplace(Rig::kMaxElements);
  }

  std::span<std::byte> stage(const std::byte* codes, std::size_t count) {
    if (!packed_) return {const_cast<std::byte*>(codes), count * format_.bytes()};
    const std::span<std::byte> bytes(packed_->end() - packed_bytes(format_, static_cast<std::int64_t>(count)),
                                     packed_->end());
    pack_bits({codes, count}, format_.bits, packing_, bytes.data());
    zones_.emplace(*packed_, bytes);
    staged_.assign(bytes.begin(), bytes.end());
    return bytes;
  }

  // The rig watches only its own buffers, so a packed copy is watched here.
  void check_bounds(std::string_view name) const {
    if (zones_) zones_->check(name);
  }
  bool has_changed(std::span<const std::byte> staged) const {
    return packed_ && !std::ranges::equal(staged, staged_);
  }

  void fetch(std::span<const std::byte> staged, std::byte* codes, std::size_t count) const {
    if (packed_) unpack_bits(staged.data(), format_.bits, packing_, {codes, count});
  }

 private:
  Format format_;
  Packing packing_;
  std::optional<GuardedMemory> packed_;
  std::optional<RedZones> zones_;
  Bytes staged_;
};

class Caller {
 public:
  Caller(const Conversion& conversion, const Program& program, CallingConvention convention)
      : in_(conversion.from(), convention.packing), out_(conversion.to(), convention.packing) {
    if (convention.takes_random_bits) random_.emplace(Rig::kMaxElements * sizeof(std::uint32_t));
    program.command.empty() ? void(library_.emplace(program)) : void(command_.emplace(program));
  }

  void call(const Elements& elements) {
    const std::span<std::byte> in = in_.stage(elements.in, elements.count);
    const std::span<std::byte> out = out_.stage(elements.out, elements.count);
    if (library_) {
      std::span<std::uint32_t> random;
      if (random_ && elements.random != nullptr) {
        random = {reinterpret_cast<std::uint32_t*>(random_->end()) - elements.count, elements.count};
        std::copy_n(elements.random, elements.count, random.begin());
      }
      library_->convert({in.data(), out.data(), elements.count, random.data()},
                        std::array<NamedBuffer, 3>{
                            {{"input", in}, {"output", out}, {"random bits", std::as_bytes(random)}}});
      out_.check_bounds("output");
      if (in_.has_changed(in)) throw SubjectFault("out-of-bounds", "writes to its input");
    } else if (command_) {
      const std::optional<Bytes> output = command_->run_exactly(in, out.size());
      if (!output) throw SubjectFault("crash", fmt::format("exits with status {}", Command::kDeclines));
      std::ranges::copy(*output, out.begin());
    }
    out_.fetch(out, elements.out, elements.count);
  }

 private:
  Side in_;
  Side out_;
  std::optional<GuardedMemory> random_;
  std::optional<LibraryWorker> library_;
  std::optional<Command> command_;
};

}  // namespace

Subject program_subject(const Conversion& conversion, const Program& program, CallingConvention convention) {
  require(convention.packing == Packing::none || can_pack(conversion.from()) || can_pack(conversion.to()),
          "packing is for codes that share a byte, such as 4-bit ones");
  require(!convention.takes_random_bits || (conversion.needs_random_bits() && program.command.empty()),
          "only a library that rounds stochastically can be given its random bits");
  Subject subject{.name = program.name(),
                  .start =
                      [=] {
                        return std::bind_front(&Caller::call,
                                               std::make_shared<Caller>(conversion, program, convention));
                      },
                  .origin = program.origin(),
                  .batch = std::size_t{1} << (program.command.empty() ? 16 : 20),
                  .takes_random_bits = convention.takes_random_bits,
                  .least_swept = 1 << 18};
  if (subject.origin.empty()) return subject;
  if (convention.packing != Packing::none) subject.origin["packing"] = name_of(convention.packing);
  if (convention.takes_random_bits) subject.origin["random bits"] = "given";
  return subject;
}

Subject program_subject(const Conversion& conversion, const SubjectOrigin& origin) {
  const auto packing =
      origin.contains("packing") ? parse_name<Packing>(origin.at("packing"), "packing") : Packing::none;
  return program_subject(conversion, Program::of(origin), {packing, origin.contains("random bits")});
}

}  // namespace exactile
