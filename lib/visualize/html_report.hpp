// The results of a comparison as one self-contained page.
#pragma once

#include <atomic>

#include "formats/data/record.hpp"
#include "visualize/difference_picture.hpp"

namespace warpix {

/// As the page grows its pictures get smaller and then stop, so that it opens with any number of failures.
class HtmlReport {
 public:
  /// From any thread. Once false, it stays so.
  bool takesPictures() const;
  /// From any thread: a pair's pictures as markup, with a line for each size that the page may yet choose.
  std::string render(ThreadPool& threads, const PairPictures& pictures) const;
  /// In the order of the pairs. `pictures` is what render() gave, if anything.
  void add(const Record& record, std::string_view pictures);
  void write(const std::string& path, const std::string& golden, const std::string& actual) const;

 private:
  struct Group {
    std::string markup;
    size_t count = 0;
    bool saysFull = false;
  };

  Group failed_;
  Group updated_;
  Group passed_;
  /// The size step of the next pictures. It only rises, so the larger sizes that render() omits are never
  /// needed.
  std::atomic<size_t> sizeIndex_ = 0;
};

}  // namespace warpix
