#pragma once

namespace exactile::cli {

/// The whole `exactile` command. Returns its exit status.
int main(int argc, char** argv);

}  // namespace exactile::cli
