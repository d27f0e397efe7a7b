#pragma once

#include <functional>
#include <map>
#include <stdexcept>
#include <string>

#include "core/codes.hpp"
#include "core/conversion.hpp"
#include "core/result.hpp"
#include "optimized/simd/target.hpp"

namespace exactile {

/// A call that went wrong in some way other than its values.
struct SubjectFault : std::runtime_error {
  SubjectFault(std::string named_cause, const std::string& message)
      : std::runtime_error(message), cause(std::move(named_cause)) {}
  std::string cause;
};

using ConvertCall = std::function<void(const Elements&)>;
/// Says in a replay file how to start a subject again.
using SubjectOrigin = std::map<std::string, std::string>;

/// Whatever is being judged.
struct Subject {
  std::string name;
  /// Called once for each thread that makes calls.
  std::function<ConvertCall()> start;
  /// Empty if it cannot be started again; a replay file then holds the outputs that it gave.
  SubjectOrigin origin;
  /// A good number of elements for one call. The costlier a call, the larger, and the fewer calls are made.
  std::size_t batch = 4096;
  /// The most threads that may call it at once; 0 for any number. At 1, only the judge's own thread does.
  int threads = 0;
  /// Otherwise it draws its own for stochastic rounding, and is judged statistically.
  bool takes_random_bits = true;
  /// A sweep's calls are at least this long, a power of two. One to another process costs two switches of
  /// context.
  std::size_t least_swept = 1024;
};

/// Our tiled kernel, run natively.
Subject kernel_subject(const Conversion& conversion, const SimdTarget& target);
/// The reference under another profile: a model of someone else's path.
Subject model_subject(const Conversion& model);
/// Any function that may be called from several threads.
Subject function_subject(std::string name, ConvertCall function);

}  // namespace exactile
