#include "properties/judge/isolated.hpp"

#include <unistd.h>

#include "core/error.hpp"
#include "core/results_file.hpp"
#include "properties/judge/subject.hpp"

namespace exactile {
namespace {

using Json = nlohmann::json;
using Message = std::vector<std::uint8_t>;

/// MessagePack, after its length.
Message framed(const Json& json) {
  Message message(sizeof(std::uint64_t));
  Json::to_msgpack(json, message);
  const std::uint64_t length = message.size() - sizeof length;
  std::memcpy(message.data(), &length, sizeof length);
  return message;
}

void serve(const IsolatedService::Handler& handler) {
  std::FILE* requests = fdopen(STDIN_FILENO, "rb");
  std::FILE* answers = fdopen(dup(STDOUT_FILENO), "wb");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  for (std::uint64_t length = 0; std::fread(&length, sizeof length, 1, requests) == 1;) {
    Message message(length);
    if (std::fread(message.data(), length, 1, requests) != 1) return;
    try {
      message = framed({{"answer", handler(Json::from_msgpack(message))}});
    } catch (const InputError& error) {
      message = framed({{"refusal", error.what()}});
    } catch (const Json::exception& error) {
      message = framed({{"refusal", fmt::format("it is damaged: {}", error.what())}});
    }
    std::fwrite(message.data(), message.size(), 1, answers);
    std::fflush(answers);
  }
}

}  // namespace

Json IsolatedService::ask(const Json& request, double timeout, const std::function<bool()>& is_cancelled) {
  std::unique_ptr<ChildProcess> child =
      child_ ? std::move(child_) : std::make_unique<ChildProcess>([&] { serve(handler_); });
  const Deadline deadline = after(Seconds(timeout));
  const Message question = framed(request);
  std::uint64_t length = 0;
  const std::optional<std::size_t> received =
      child->exchange(std::as_bytes(std::span(question)), false,
                      std::as_writable_bytes(std::span(&length, 1)), deadline, is_cancelled);
  if (!received && is_cancelled && is_cancelled()) return {};
  Message answer(length);
  if (received == sizeof length && child->exchange({}, false, std::as_writable_bytes(std::span(answer)),
                                                   after(Seconds(timeout))) == length) {
    child_ = std::move(child);
    Json json = Json::from_msgpack(answer);
    if (json.contains("refusal")) throw InputError("{}", json["refusal"].get<std::string>());
    return std::move(json["answer"]);
  }
  const std::optional<ChildProcess::Ending> ending = child->wait(deadline);
  if (!ending)
    throw SubjectFault("timeout", fmt::format("does not finish within {} s{}", timeout, child->last_words()));
  throw SubjectFault("crash", ending->in_words() + child->last_words());
}

Json portable(const Result& result) {
  Json json = {{"results", results_json({.results = {result}})}};
  for (const Finding& finding : result.findings) json["replays"].push_back(finding.replay);
  return json;
}

Result result_from(const Json& portable) {
  Result result = parse_results(portable.at("results").get<std::string>()).results.at(0);
  for (std::size_t i = 0; i < result.findings.size(); ++i)
    result.findings[i].replay = portable.at("replays").at(i);
  return result;
}

Result run_isolated(const std::string& id, const std::function<Result()>& run, double timeout) {
  try {
    return result_from(IsolatedService([&](const Json&) { return portable(run()); }).ask({}, timeout));
  } catch (const SubjectFault& fault) {
    Result result{.id = id, .evidence = {.cases = 1}, .findings = {{fault.cause, fault.what()}}};
    result.conclude();
    return result;
  }
}

}  // namespace exactile
