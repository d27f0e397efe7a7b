#pragma once

namespace exactile {

/// Which scale each element of a tensor has. The tensor is read as [outer, extent, width], and `block` steps
/// along the middle axis share a scale; the last block may be short. Every extent but `outer` is positive.
template <class I>
struct Blocking {
  I outer;
  I extent;
  I block;
  I width;
  bool is_shared = false;  // one set of scales serves every outer index, as with a scale per tensor or axis

  I blocks() const { return (extent + block - 1) / block; }
  I elements() const { return outer * extent * width; }
  I scales() const { return (is_shared ? I(1) : outer) * blocks() * width; }

  I scale_at(const I& slab, const I& step, const I& lane) const {
    return ((is_shared ? I(0) : slab) * blocks() + step / block) * width + lane;
  }
  I scale_of(const I& element) const {
    return scale_at(element / width / extent, element / width % extent, element % width);
  }
};

}  // namespace exactile
