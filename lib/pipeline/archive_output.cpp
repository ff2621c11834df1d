#include "pipeline/archive_output.hpp"

#include "core/error.hpp"
#include "io/file_status.hpp"
#include "pipeline/shared_file.hpp"

namespace warpix {

void ArchiveOutput::planOutputs(OutputPlan& plan) const {
  plan.add(path_, "the archive");
  for (const Input& other : others_) plan.add(prefix_ + other.name, other.path);
}

void ArchiveOutput::repeatSamplesOf(const std::vector<Input>& inputs) {
  std::map<std::pair<const ByteSource*, std::string_view>, const Input*> owners;
  for (const Input& input : inputs) {
    if (input.member && input.member->sample == withoutExtension(input.name))
      owners.try_emplace({input.member->archive.get(), input.member->sample}, &input);
  }
  for (Input& other : std::exchange(others_, {})) {
    const auto owner = owners.find({other.member.value().archive.get(), other.member.value().sample});
    (owner == owners.end() ? others_ : companions_[owner->second->path]).push_back(std::move(other));
  }
}

void ArchiveOutput::add(const Input& input, const std::vector<PendingMember>& results) {
  const size_t place = input.member ? input.member->place : 0;
  for (; copied_ < others_.size() && others_[copied_].member.value().place < place; ++copied_)
    copy(others_[copied_], others_[copied_].name);
  auto sample = companions_.extract(input.path);
  const std::vector<Input> companions = sample ? std::move(sample.mapped()) : std::vector<Input>();
  for (const PendingMember& result : results) {
    if (!holds(result.path)) continue;
    const std::string name = result.path.substr(prefix_.size());
    writer().add(name, ByteSource(asBytes(result.contents)));
    hasResults_ = true;
    for (const Input& other : companions)
      copy(other,
           std::string(withoutExtension(name)) + other.name.substr(other.member.value().sample.size()));
  }
  if (!results.empty()) return;
  for (const Input& other : companions) copy(other, other.name);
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
