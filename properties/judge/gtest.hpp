#pragma once

#include <gtest/gtest.h>

#include <type_traits>

#include "core/conversion_names.hpp"
#include "core/error.hpp"
#include "core/result_text.hpp"
#include "properties/judge/judge.hpp"

namespace exactile {

namespace detail {

template <class Element>
void require_width(const Format& format) {
  if constexpr (!std::is_void_v<Element>) {
    require(sizeof(Element) == static_cast<std::size_t>(format.bytes()),
            "the function has {}-byte elements where {} takes {}", sizeof(Element), format.name,
            format.bytes());
  }
}

template <class Result, class In, class Out, class Count>
ConvertCall adapt(const Conversion& conversion,
                  const std::function<Result(const In*, Out*, Count)>& function) {
  require_width<In>(conversion.from());
  require_width<Out>(conversion.to());
  return [=](const Elements& e) {
    function(reinterpret_cast<const In*>(e.in), reinterpret_cast<Out*>(e.out), static_cast<Count>(e.count));
  };
}

template <class Out, class In>
ConvertCall adapt(const Conversion& conversion, const std::function<Out(In)>& function) {
  using Value = std::remove_cvref_t<In>;
  return adapt(conversion, std::function([=](const Value* in, Out* out, std::size_t count) {
                 for (std::size_t i = 0; i < count; ++i) out[i] = function(in[i]);
               }));
}

}  // namespace detail

/// `EXPECT_TRUE(exactile::Conforms(my_cast, {"float32", "bfloat16"}))` fails with the diagnosis.
/// The function is `Out f(In)` or `f(const In*, Out*, count)`. An exhaustive sweep calls it from several
/// threads.
template <class Function>
testing::AssertionResult Conforms(Function function, const ConversionNames& names,
                                  const JudgeOptions& options = {}) {
  const Conversion conversion = names.resolve();
  Subject subject = function_subject("the function", detail::adapt(conversion, std::function(function)));
  subject.takes_random_bits = false;
  Run run{.results = {judge(conversion, {subject}, options)}};
  apply_waivers(options.waivers, run);
  return testing::AssertionResult(verdict_of(run.results) == Verdict::conforms)
         << "\n"
         << result_text(run.results[0]);
}

}  // namespace exactile
