#include "properties/judge/subject.hpp"

#include "optimized/kernels/convert.hpp"
#include "reference/convert.hpp"

namespace exactile {

Subject function_subject(std::string name, ConvertCall function) {
  return {std::move(name), [function = std::move(function)] { return function; }};
}

Subject kernel_subject(const Conversion& conversion, const SimdTarget& target) {
  Subject subject = function_subject(
      "kernel on " + target.name,
      [converter = Converter(conversion, target)](const Elements& e) { convert(converter, e); });
  subject.origin = {{"kind", "kernel"}, {"target", target.name}};
  return subject;
}

Subject model_subject(const Conversion& model) {
  Subject subject = function_subject("simulated " + model.request().profile,
                                     [model](const Elements& e) { reference::convert(model, e); });
  subject.origin = {{"kind", "model"}, {"profile", model.request().profile}};
  return subject;
}

}  // namespace exactile
