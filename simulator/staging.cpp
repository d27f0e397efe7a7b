#include "simulator/staging.hpp"

namespace exactile {
namespace {

Copy copy_of(const Buffer& local, std::int64_t pitch, const Buffer& tensor, const Region& rows) {
  if (rows.count == 1) return {local, 0, tensor, rows.offset, rows.length};
  return {local,
          0,
          tensor,
          rows.offset,
          rows.length,
          rows.count,
          (pitch - whole_blocks(rows.length)) / kBlockBytes,
          rows.pitch - rows.length};
}

}  // namespace

InputStage::InputStage(VectorCore& core, std::string_view name, std::int64_t bytes, Pipe consumer,
                       Where where)
    : core_(core) {
  if (!core.core().uses_views()) queue_.emplace(core, name, bytes, Pipe::mte2, consumer, 2, where);
}

Staged InputStage::load(const Buffer& tensor, const Region& rows, std::int64_t pitch, Where where) {
  if (!queue_) return {tensor, rows};
  pitch = std::max(pitch, whole_blocks(rows.length));
  core_.load_padded(copy_of(queue_->acquire(where), pitch, tensor, rows), where);
  queue_->push(where);
  return {queue_->pop(where), {0, rows.length, rows.count, pitch}};
}

void InputStage::release(Where where) {
  if (queue_) queue_->release(where);
}

OutputStage::OutputStage(VectorCore& core, std::string_view name, std::int64_t bytes, Where where)
    : core_(core) {
  if (!core.core().uses_views()) queue_.emplace(core, name, bytes, Pipe::vector, Pipe::mte3, 2, where);
}

Staged OutputStage::prepare(const Buffer& tensor, const Region& rows, Where where) {
  if (!queue_) return {tensor, rows};
  prepared_ = copy_of(queue_->acquire(where), whole_blocks(rows.length), tensor, rows);
  return {prepared_.local, {0, rows.length, rows.count, whole_blocks(rows.length)}};
}

void OutputStage::store(Where where) {
  if (!queue_) return;
  queue_->push(where);
  queue_->pop(where);
  core_.store_padded(prepared_, where);
  queue_->release(where);
}

}  // namespace exactile
