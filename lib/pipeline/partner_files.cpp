#include "pipeline/partner_files.hpp"

#include <mutex>

#include "core/text.hpp"
#include "device/per_device.hpp"
#include "io/file_status.hpp"
#include "pipeline/other_file.hpp"

namespace warpix {
namespace {

std::string partnerPrefix(const std::string& path) { return fmt::format("--with {}: ", path); }

Fingerprint versionOfPartner(const Input& file) {
  const std::optional<FileStatus> status = file.isStdin() ? std::nullopt : statusOf(file.file());
  return Fingerprint().add(file.name, status ? status->version() : Fingerprint::unknown());
}

/// An image of one page, which is decoded once.
class SharedPartner final : public Partners {
 public:
  SharedPartner(const Input& file, ImageReader reader)
      : version_(versionOfPartner(file)), image_(reader.read()) {
    partner_ = {image_.shape(), file.path,
                warningsOfOtherFile(partnerPrefix(file.path), reader.takeWarnings())};
  }

  Partner find(const Page& /*page*/) const override { return partner_; }
  std::vector<Pixels> onDevice(Stream& stream, std::span<const Page> pages) const override {
    return {pages.size(), Pixels{{&copies_.imageOn(stream, image_), [](const Image*) {}}}};
  }
  Fingerprint fingerprintOfFiles(const std::string* /*name*/) const override { return version_; }

 private:
  Fingerprint version_;
  Image image_;
  Partner partner_;
  PerDevice<Image> copies_;
};

/// Files that are read as their pages are needed.
class PartnerFiles final : public Partners {
 public:
  /// Without a `folder`, the one file serves every input.
  PartnerFiles(std::vector<Input> files, std::string folder, const ReadOptions& options)
      : folder_(std::move(folder)), options_(options) {
    for (Input& file : files) files_.emplace(withExtension(file.name, ""), std::move(file));
  }

  Partner find(const Page& page) const override {
    const Input& file = fileFor(page.name);
    return withErrorPrefix(partnerPrefix(file.path), [&] {
      OpenFile open = openAt(file, page);
      ImageReader& reader = open.reader;
      const ImageShape shape = reader.shape();
      const Partner partner{shape, file.path,
                            warningsOfOtherFile(partnerPrefix(file.path), reader.takeWarnings()),
                            2 * shape.storageBytes() + reader.scratchBytes(),
                            reader.deviceDecoding().value_or(DeviceDecoding()).cpuSeconds};
      keep(page, std::move(open));
      return partner;
    });
  }

  std::vector<Pixels> onDevice(Stream& stream, std::span<const Page> pages) const override {
    std::deque<OpenFile> opened;
    std::vector<ImageReader*> readers;
    for (const Page& page : pages) {
      const Input& file = fileFor(page.name);
      withErrorPrefix(partnerPrefix(file.path), [&] {
        readers.push_back(&opened.emplace_back(openAt(file, page)).reader);
        readers.back()->shape();
        readers.back()->takeWarnings();  // find() gave these.
      });
    }
    std::vector<std::optional<Image>> decoded(pages.size());
    if (stream.onGpu()) decoded = readOnDevice(stream, readers);
    std::vector<Pixels> images;
    for (size_t i = 0; i < pages.size(); ++i) {
      const auto read = [&] { return readers[i]->read(); };
      std::optional<Image>& image = decoded[i];
      const std::string prefix = partnerPrefix(fileFor(pages[i].name).path);
      if (!image) image = stream.toDevice(withErrorPrefix(prefix, read));
      images.push_back({std::make_shared<const Image>(std::move(*image)),
                        warningsOfOtherFile(prefix, readers[i]->takeWarnings())});
      ++opened[i].next;
      keep(pages[i], std::move(opened[i]));
    }
    return images;
  }

  Fingerprint fingerprintOfFiles(const std::string* name) const override {
    if (name == nullptr || folder_.empty()) {
      std::call_once(foundAll_, [&] {
        for (const auto& [stem, file] : files_) all_.add(versionOfPartner(file));
      });
      return all_;
    }
    Fingerprint fingerprint;
    for (auto [file, end] = files_.equal_range(withExtension(*name, "")); file != end; ++file)
      fingerprint.add(versionOfPartner(file->second));
    return fingerprint;
  }

 private:
  struct OpenFile {
    ImageReader reader;
    int next = 0;
  };

  const Input& fileFor(const std::string& name) const {
    if (folder_.empty()) return files_.begin()->second;
    const std::string stem = withExtension(name, "");
    const auto [first, end] = files_.equal_range(stem);
    if (first == end) throw Error("--with {} has no image named {}", folder_, withoutExtension(name));
    const auto exact = std::find_if(first, end, [&](const auto& entry) { return entry.second.name == name; });
    if (exact != end) return exact->second;
    if (const auto second = std::next(first); second != end)
      throw Error("--with has both {} and {}", first->second.path, second->second.path);
    return first->second;
  }

  /// With the page's partner as its next.
  OpenFile openAt(const Input& file, const Page& page) const {
    std::unique_lock lock(mutex_);
    auto kept = open_.extract(page.name);
    lock.unlock();
    if (!file.problem.empty()) throw Error(file.problem);
    const bool goesOn = kept && kept.mapped().next <= page.index;
    OpenFile open = goesOn ? std::move(kept.mapped()) : OpenFile{{file.open(), options_}};
    const int count = open.reader.pageCount();
    if (count != 1 && count != page.count)
      throw Error("it has {}, and the input has {}", counted(count, "page"), page.count);
    for (; count != 1 && open.next < page.index; ++open.next) open.reader.read();
    return open;
  }

  /// A file of several pages stays open until its last, since they can only be read in order.
  void keep(const Page& page, OpenFile open) const {
    if (open.reader.pageCount() == 1 || open.next == page.count) return;
    const std::lock_guard lock(mutex_);
    // What failed inputs have left is dropped at some point. It can be opened again.
    if (open_.size() >= kMostOpen) open_.clear();
    open_.emplace(page.name, std::move(open));
  }

  static constexpr size_t kMostOpen = 256;

  std::multimap<std::string, Input> files_;
  std::string folder_;
  ReadOptions options_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, OpenFile> open_;
  mutable std::once_flag foundAll_;
  mutable Fingerprint all_;
};

}  // namespace

std::unique_ptr<const Partners> partnersAt(const std::string& path, Pipeline& pipeline) {
  const ReadOptions& options = pipeline.settings.read;
  PassedOver passedOver;
  std::vector<Input> files = withErrorPrefix<UsageError>(
      "--with ", [&] { return findInputs({.arguments = {path}, .reads = isImageExtension}, passedOver); });
  if (files.empty()) throw UsageError("--with {} has no image", path);
  if (files.size() > 1 || files[0].path != path) {
    for (const Input& file : files) pipeline.source.otherFiles.push_back(file.file());
    return std::make_unique<PartnerFiles>(std::move(files), path, options);
  }
  return withErrorPrefix<UsageError>(partnerPrefix(path), [&]() -> std::unique_ptr<const Partners> {
    ImageReader reader(files[0].open(), options);
    if (reader.pageCount() == 1) return std::make_unique<SharedPartner>(files[0], std::move(reader));
    if (files[0].isStdin() || files[0].isPipe) throw Error("several pages must be in a file, not in a pipe");
    return std::make_unique<PartnerFiles>(std::move(files), "", options);
  });
}

}  // namespace warpix
