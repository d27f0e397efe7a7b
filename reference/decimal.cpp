#include <fmt/core.h>

#include "reference/convert.hpp"
#include "reference/decode.hpp"

namespace exactile::reference {

std::string decimal(const Format& format, Code code) {
  constexpr int kDigits = 17;
  const Exact<Unbounded> x = decode<Unbounded>(format, code);
  const std::string sign = x.negative ? "-" : "";
  if (x.kind != Kind::finite) return x.kind == Kind::nan ? "NaN" : sign + "inf";
  if (x.is_zero() || format.is_integer()) return sign + x.significand.str();

  // n / 2^k has the digits of n · 5^k.
  const int places = std::max(-x.exponent, 0);
  std::string digits = ((x.significand << std::max(x.exponent, 0)) * pow(Unbounded{5}, places)).str();
  const int point = static_cast<int>(digits.size()) - places;
  digits.erase(digits.find_last_not_of('0') + 1);
  const char* more = digits.size() > kDigits ? "..." : "";
  digits.resize(std::min<std::size_t>(digits.size(), kDigits));

  if (point < -4 || point > kDigits) {
    if (digits.size() > 1) digits.insert(1, ".");
    return fmt::format("{}{}{}e{}", sign, digits, more, point - 1);
  }
  if (point <= 0) return sign + "0." + std::string(-point, '0') + digits + more;
  if (point >= std::ssize(digits)) return sign + digits + std::string(point - digits.size(), '0') + more;
  return sign + digits.insert(point, ".") + more;
}

}  // namespace exactile::reference
