#pragma once

#include <cfenv>

namespace exactile {

/// Holds the CPU to nearest-even with subnormals kept, whatever the caller or a fast-math library has set.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    ++depth;
    if (is_default_) return;
    fegetmode(&callers_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() {
    --depth;
    if (!is_default_) fesetmode(&callers_);
  }

 private:
  // A kernel that calls many short loops holds one of these around them all, and theirs then cost nothing.
  static inline thread_local int depth = 0;

  // Setting the mode costs as much as converting some hundreds of elements, and reading it far less.
#ifdef __x86_64__
  bool is_default_ = depth > 0 || (__builtin_ia32_stmxcsr() & 0xFFC0) == 0x1F80;
#else
  bool is_default_ = depth > 0;
#endif
  femode_t callers_{};
};

}  // namespace exactile
