// A run as a value: where the images come from, what is done to them, and where the results go.
#pragma once

#include <map>
#include <memory>

#include "pipeline/each_records.hpp"
#include "pipeline/sink.hpp"
#include "pipeline/source.hpp"

namespace warpix {

struct Pipeline {
  struct Stage {
    std::unique_ptr<const Operation> operation;
    /// How many steps of the chain came before the one that it belongs to.
    int step;
    /// The table of --each that the operation looks its inputs up in, if any.
    EachRecords* table;
  };

  RunSettings settings;
  Source source;
  std::vector<Stage> operations;
  std::unique_ptr<Sink> sink;
  /// The steps of the chain that have been added in full.
  int steps = 0;
  /// Of the commands, their flags and the files that those name.
  Fingerprint recipe;
  /// From the extensions of the outputs, a remark on each flag that will have no effect.
  std::function<std::vector<std::string>(const std::set<std::string>&)> idleFlags;
  /// How many of them draw each thing, which is the turn of the next.
  std::map<Draw, int> draws;

  /// A second operation that makes copies is a UsageError.
  void add(std::unique_ptr<const Operation> operation, EachRecords* table = nullptr);

  /// The place of the operation that makes copies.
  std::optional<size_t> copying() const;
  bool cutsTiles() const;
  /// One entry for each result of an input, before its header is read. Of tiles, that is only the first.
  std::vector<std::optional<Copy>> copiesOf(const std::string& name) const;
  /// The same from the input's first page.
  std::vector<std::optional<Copy>> copiesOf(const Page& decoded) const;

  /// Shows the inputs to the tables. Gives a failing input for each file that a table has and the run lacks,
  /// unless the run is for one named file, or for frames or tiles, whose names are not known yet.
  std::vector<Input> joinTables(const std::vector<Input>& inputs) const;

  /// Of all that the results of an input depend on, besides its bytes.
  Fingerprint fingerprintOf(const std::string& name) const;

  /// The plan of each operation for a page, and in `trace`, what the sink will get.
  std::vector<Plan> plan(const Page& decoded, const std::optional<Copy>& copy, PageTrace& trace) const;
};

/// The copies, or without any, one result that is no copy.
std::vector<std::optional<int>> orOnePlainResult(const std::vector<int>& copies);

}  // namespace warpix
