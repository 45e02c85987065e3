// The one collective that the reductions need. It carries errors as well as
// data, so that no rank waits for one that has failed.

#ifndef TALLY_MPI_GATHER_H
#define TALLY_MPI_GATHER_H

#include "tally/mpi/Checks.h"

#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace tally::detail::mpi {

using Bytes = std::vector<std::byte>;

template <typename Range>
Bytes toBytes(const Range &range) {
  auto bytes = std::as_bytes(std::span(range));
  return {bytes.begin(), bytes.end()};
}

inline std::string toText(const Bytes &bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

class Ranks {
public:
  explicit Ranks(MPI_Comm comm) : comm(comm) {
    requireRunning();
    if (comm == MPI_COMM_NULL)
      throw Error("the communicator is MPI_COMM_NULL");
    int isInter = 0;
    check(MPI_Comm_test_inter(comm, &isInter), "MPI_Comm_test_inter");
    if (isInter)
      throw Error("tally::mpi takes no intercommunicator");
    check(MPI_Comm_rank(comm, &rank), "MPI_Comm_rank");
    check(MPI_Comm_size(comm, &count), "MPI_Comm_size");
  }

  size_t mine() const { return rank; }

  /// What `work` returns on each rank. If it throws on any, all throw the error
  /// of the lowest such rank.
  template <typename Work>
  std::vector<Bytes> gather(Work work) const {
    Bytes message;
    bool failed = false;
    try {
      message = work();
    } catch (const std::exception &error) {
      message = toBytes(std::string_view(error.what()));
      failed = true;
    }
    return exchange(message, failed);
  }

private:
  struct Header {
    uint64_t bytes, failed;
  };

  std::vector<Bytes> exchange(const Bytes &message, bool failed) const {
    Header own = {message.size(), failed};
    std::vector<Header> headers(count);
    check(MPI_Allgather(&own, 2, MPI_UINT64_T, headers.data(), 2, MPI_UINT64_T,
                        comm),
          "MPI_Allgather");

    for (int from = 0; from < count; ++from)
      if (headers[from].failed) {
        Bytes cause = from == rank ? message : Bytes(headers[from].bytes);
        check(MPI_Bcast(cause.data(), int(cause.size()), MPI_BYTE, from, comm),
              "MPI_Bcast");
        throw Error("rank " + std::to_string(from) + ": " + toText(cause));
      }

    std::vector<int> sizes, starts;
    uint64_t total = 0;
    for (const Header &header : headers) {
      sizes.push_back(int(header.bytes));
      starts.push_back(int(total));
      total += header.bytes;
    }
    if (total > INT_MAX)
      throw Error("the ranks' states take " + std::to_string(total) +
                  " bytes, and MPI gathers less than 2 GiB; reduce fewer rows "
                  "in one call");
    Bytes all(total);
    if (total != 0)
      check(MPI_Allgatherv(message.data(), sizes[rank], MPI_BYTE, all.data(),
                           sizes.data(), starts.data(), MPI_BYTE, comm),
            "MPI_Allgatherv");

    std::vector<Bytes> messages;
    messages.reserve(count);
    for (int from = 0; from < count; ++from)
      messages.push_back(
          toBytes(std::span(all).subspan(starts[from], sizes[from])));
    return messages;
  }

  MPI_Comm comm;
  int rank = 0, count = 0;
};

} // namespace tally::detail::mpi

#endif // TALLY_MPI_GATHER_H
