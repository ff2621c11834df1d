#include "pipeline/archive_output.hpp"

#include "core/error.hpp"
#include "io/file_status.hpp"
#include "pipeline/shared_file.hpp"

namespace warpix {

void ArchiveOutput::planOutputs(OutputPlan& plan) const {
  plan.add(path_, "the archive");
  for (const Input& other : others_) plan.add(prefix_ + other.name, other.path);
}

void ArchiveOutput::add(const Input& input, const std::vector<PendingMember>& results) {
  const std::string_view key = sampleKeyOf(input.name);
  const auto nameOf = [&](const PendingMember& result) { return result.path.substr(prefix_.size()); };
  const bool renamed = std::ranges::any_of(results, [&](const PendingMember& result) {
    return holds(result.path) && sampleKeyOf(nameOf(result)) != key;
  });
  std::vector<const Input*> companions;
  for (; input.member && copied_ < others_.size(); ++copied_) {
    const Input& other = others_[copied_];
    if (renamed && sampleKeyOf(other.name) == key) {
      companions.push_back(&other);
    } else if (other.member.value().place < input.member->place) {
      copy(other, other.name);
    } else {
      break;
    }
  }
  for (const PendingMember& result : results) {
    if (!holds(result.path)) continue;
    const std::string name = nameOf(result);
    writer().add(name, ByteSource(asBytes(result.contents)));
    hasResults_ = true;
    for (const Input* other : companions)
      copy(*other, std::string(sampleKeyOf(name)) + other->name.substr(key.size()));
  }
}

void ArchiveOutput::passOver(const Input& input) {
  if (input.member) copy(input, input.name);
}

void ArchiveOutput::finish(bool failed) {
  if (failed && !hasResults_) return;
  for (; copied_ < others_.size(); ++copied_) copy(others_[copied_], others_[copied_].name);
  writer().finish();
  file_->commit();
}

TarWriter& ArchiveOutput::writer() {
  if (writer_) return *writer_;
  // A pipe gets the members as they come.
  if (const std::optional<FileStatus> status = statusOf(path_); status && !status->isRegular) {
    file_ = std::make_unique<AtomicFile>(path_);
  } else {
    file_ = std::make_unique<BackgroundFile>(path_);
  }
  return writer_.emplace(*file_);
}

void ArchiveOutput::copy(const Input& other, const std::string& name) {
  withErrorPrefix(other.path + ": ", [&] { writer().add(name, other.open()); });
}

}  // namespace warpix
