#include "core/run_table.hpp"
#include "core/tensor_file.hpp"
#include "core/tensor_files/npy.hpp"
#include "core/tests/support.hpp"

namespace exactile {
namespace {

RunTable parse(const std::string& text) {
  return parse_run_table(text, find_format("uint8"), find_format("uint4"));
}

TEST(RunTables, ReadTheSameHoweverTheyAreSaved) {
  const RunTable clean = {{0, 9, 1}, {10, 255, 2}};
  for (const char* text :
       {"first,last,output\n0x00,0x09,0x1\n0x0a,0xff,0x2\n", "0x0a,0xff,0x2\r0x00,0x09,0x1",
        "\xEF\xBB\xBFMy board, run 3\r\n\r\nFirst;Last;OUTPUT\r\n\"0X00\";0X09;0X1\r\n;;\r\n0x0A ; 0xFF ; "
        "0x2;\r\n",
        "output\tfirst\tlast\n0x1\t0x0\t0x9  # low\n0x2\t0xa\t0xff\n"}) {
    EXPECT_EQ(parse(text), clean) << text;
  }
}

TEST(RunTables, NameWhatIsWrong) {
  EXPECT_THAT([] { parse("0x00,0x09,0x1\n0x0c,0xff,0x2"); }, IsRefused("no row covers inputs 0x0a..0x0b"));
  EXPECT_THAT([] { parse("0x01,0xff,0x1"); }, IsRefused("inputs 0x00..0x00"));
  EXPECT_THAT([] { parse("0x00,0xfe,0x1"); }, IsRefused("inputs 0xff..0xff"));
  EXPECT_THAT([] { parse("0x00,0x09,0x1\n0x09,0xff,0x2"); }, IsRefused("0x09 is covered twice"));
  EXPECT_THAT([] { parse("0x00,0xff,0x10"); }, IsRefused("line 1: '0x10' is not a 4-bit uint4 code"));
  EXPECT_THAT([] { parse("0x00,0xff,10"); }, IsRefused("must be hex"));
  EXPECT_THAT([] { parse("0x00,0xff"); }, IsRefused("expected 3 values"));
  EXPECT_THAT([] { parse(""); }, IsRefused("no rows"));
}

TEST(TensorFiles, ComeBackAsWritten) {
  const TemporaryFolder folder;
  for (const Format& format : all_formats()) {
    const Tensor tensor = Tensor::of(format, {2, 3}, {0, 1, 2, 3, format.sign_bit(), format.mask()});
    write_tensor(folder / "a.NPY", tensor);
    EXPECT_EQ(read_tensor(folder / "a.NPY", format), tensor) << format.name;
  }
}

TEST(TensorFiles, InFortranOrderAreReadRowMajor) {
  const TemporaryFolder folder;
  write_text(folder / "f.npy", npy_header(find_format("uint8"), {2, 3}, true) + "adbecf");
  EXPECT_EQ(read_tensor(folder / "f.npy"),
            Tensor::of(find_format("uint8"), {2, 3}, {'a', 'b', 'c', 'd', 'e', 'f'}));
}

TEST(TensorFiles, ThatLieAboutTheirSizeAreRefusedAtOnce) {
  const TemporaryFolder folder;
  write_text(folder / "a.npy", npy_header(find_format("float32"), {1 << 20, 1 << 20}));
  EXPECT_THAT([&] { read_tensor(folder / "a.npy"); }, IsRefused("too short"));
  write_text(folder / "a.npy", npy_header(find_format("float32"), {1 << 30, 1 << 30, 16}));
  EXPECT_THAT([&] { read_tensor(folder / "a.npy"); }, IsRefused("past the limit"));
}

TEST(AtomicFiles, LeaveTheOldContentsUntilCommitted) {
  const TemporaryFolder folder;
  write_text(folder / "kept", "old");
  AtomicFile(folder / "kept").write("new");
  EXPECT_EQ(read_text(folder / "kept", 100), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

}  // namespace
}  // namespace exactile
