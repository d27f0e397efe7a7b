// Proves a matrix-multiply tiler for every shape, then refutes a version that forgets the second buffer.

#include <algorithm>
#include <iostream>

#include "proofs/invariants.hpp"

// Your tiler, made a template on its integer type. C[m, n] += A[m, k] * B[k, n], with halves in and floats
// out.
template <class I>
struct MatmulTiles {
  I rows, columns, depth;
};

template <class I>
MatmulTiles<I> tile_matmul(const I& m, const I& n, const I& k, const I& memory, int input_buffers) {
  using std::min;
  const I rows = min(I(128), (m + 15) / 16 * 16);
  const I columns = min(I(128), (n + 15) / 16 * 16);
  const I room = memory - 4 * rows * columns;
  return {rows, columns, min((k + 15) / 16, room / (input_buffers * 2 * 16 * (rows + columns))) * 16};
}

namespace proofs = exactile::proofs;

proofs::Report prove_matmul(int budgeted_buffers) {
  return proofs::prove([=](auto& c) {
    using I = proofs::IntOf<decltype(c)>;
    using std::min;
    const I m = c.input("m", 1, 1LL << 31);
    const I n = c.input("n", 1, 1LL << 31);
    const I k = c.input("k", 1, 1LL << 31);
    const I memory = c.input("memory", 96 << 10, 16 << 20);
    const auto [rows, columns, depth] = tile_matmul(m, n, k, memory, budgeted_buffers);

    struct Span {
      I begin, end;
    };
    proofs::check_aligned(c, "the tile's depth", depth, 16);
    proofs::check_loop(c, "depth", k, depth, k / depth, k % depth);
    const I a = 2 * rows * depth;
    const I b = 2 * columns * depth;
    proofs::check_capacity(c, "local memory", {a, a, b, b, 4 * rows * columns}, 32, memory);
    const auto covers = [&](const char* axis, const I& extent, const I& step) {
      proofs::check_coverage(c, axis, extent, (extent + step - 1) / step,
                             [&](const I& i) { return Span{i * step, min(extent, (i + 1) * step)}; });
    };
    covers("row", m, rows);
    covers("column", n, columns);
  });
}

int main() {
  const proofs::Report sound = prove_matmul(2);
  const proofs::Report faulty = prove_matmul(1);
  std::cout << "Budgeting for both buffers:\n"
            << to_string(sound) << "Budgeting for one:\n"
            << to_string(faulty);
  return sound.proved() && !faulty.refutations.empty() ? 0 : 1;
}
