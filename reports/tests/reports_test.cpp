#include "reports/reports.hpp"

#include "core/results_file.hpp"
#include "core/tests/support.hpp"

namespace exactile {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Reports, KeepUsersTextAsText) {
  const std::string hostile = "<script>\"&{{verdict}}\x01\xFF";
  const Result failed{.id = "convert/" + hostile,
                      .status = Status::fail,
                      .subject = hostile,
                      .findings = {{hostile, hostile, 1, {}, {{hostile, hostile}}}}};
  const std::string json = results_json({hostile, {{hostile, hostile}}, {}, {failed}});
  for (const std::string& page : {html_report(json), junit_report(json)}) {
    EXPECT_THAT(page, HasSubstr("&lt;script&gt;&quot;&amp;{{verdict}}?"));
    EXPECT_THAT(page, Not(HasSubstr("<script>")));
    EXPECT_THAT(page, Not(HasSubstr("\xFF")));
  }
}

TEST(Reports, CountEachStatus) {
  exactile::Run run{"all"};
  for (const Status status : all_of_enum<Status>()) run.results.push_back({"law/" + name_of(status), status});
  EXPECT_THAT(junit_report(results_json(run)), HasSubstr(R"(tests="9" failures="3" errors="1" skipped="3")"));
  EXPECT_THAT(html_report(results_json(run)),
              HasSubstr(R"(<span class="badge fail">does not conform</span>)"));
}

}  // namespace
}  // namespace exactile
