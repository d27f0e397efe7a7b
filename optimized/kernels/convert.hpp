#pragma once

#include "optimized/converter.hpp"
#include "simulator/device.hpp"

namespace exactile {

/// The tiled conversion kernel. Throws an InputError if the elements do not fit the machine.
void convert(Device& device, const Converter& converter, const Elements& elements);

/// The same on the host's threads.
void convert(const Converter& converter, const Elements& elements);

/// How many elements one launch is sure to fit on the machine.
std::int64_t convert_capacity(const Machine& machine, const Converter& converter);

}  // namespace exactile
