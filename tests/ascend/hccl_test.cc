#include <hccl/hccl.h>

#include <cmath>
#include <functional>
#include <thread>

#include "omlite/tests/ascend/fixture.h"

namespace omlite::test {
namespace {

constexpr HcclDataType kF32 = HCCL_DATA_TYPE_FP32;
constexpr const char* kRankTable = R"({"server_list": [{"device": [{"rank_id": "0"}, {"rank_id": "1"}]}]})";

struct Rank {
  uint32_t id = 0;
  HcclComm comm = nullptr;
  aclrtStream stream = nullptr;
  float* send = nullptr;
  float* receive = nullptr;
};

/// Three ranks that one thread drives. Rank r sends 10r + 1, 10r + 2 and 10r + 3.
struct Ranks : Acl {
  explicit Ranks(const char* time_limit = "60") : Acl({{"OMLITE_ACL_TIMEOUT", time_limit}}) {
    int32_t devices[] = {0, 1, 2};
    HcclComm comms[3];
    Do(HcclCommInitAll(3, devices, comms));
    for (uint32_t r = 0; r < 3; ++r) {
      Do(aclrtSetDevice(devices[r]));
      all.push_back({r, comms[r], NewStream(), Upload({10.0F * r + 1, 10.0F * r + 2, 10.0F * r + 3}),
                     Upload(Floats(3))});
    }
  }
  ~Ranks() {
    for (const Rank& rank : all) HcclCommDestroy(rank.comm);
  }

  /// What all ranks have received, one after another.
  Floats After(const std::function<HcclResult(const Rank&)>& call) {
    for (const Rank& rank : all) Do(aclrtMemset(rank.receive, 12, 0, 12));
    for (const Rank& rank : all) Do(call(rank));
    Floats received;
    for (const Rank& rank : all) {
      Do(aclrtSynchronizeStream(rank.stream));
      for (const float value : Download(rank.receive, 3)) received.push_back(value);
    }
    return received;
  }

  std::vector<Rank> all;
};

TEST_CASE("each collective moves the right parts") {
  Ranks ranks;
  const std::pair<HcclReduceOp, float> reductions[] = {
      {HCCL_REDUCE_SUM, 33}, {HCCL_REDUCE_PROD, 231}, {HCCL_REDUCE_MAX, 21}, {HCCL_REDUCE_MIN, 1}};
  for (const auto& [op, y] : reductions) {
    CHECK(ranks.After([&](const Rank& r) {
      return HcclAllReduce(r.send, r.receive, 1, kF32, op, r.comm, r.stream);
    }) == Floats{y, 0, 0, y, 0, 0, y, 0, 0});
  }
  CHECK(ranks.After([](const Rank& r) {
    return HcclReduce(r.send, r.id == 1 ? r.receive : nullptr, 2, kF32, HCCL_REDUCE_SUM, 1, r.comm, r.stream);
  }) == Floats{0, 0, 0, 33, 36, 0, 0, 0, 0});
  CHECK(ranks.After([](const Rank& r) {
    return HcclReduceScatter(r.send, r.receive, 1, kF32, HCCL_REDUCE_SUM, r.comm, r.stream);
  }) == Floats{33, 0, 0, 36, 0, 0, 39, 0, 0});
  CHECK(ranks.After([](const Rank& r) {
    return HcclAllGather(r.send, r.receive, 1, kF32, r.comm, r.stream);
  }) == Floats{1, 11, 21, 1, 11, 21, 1, 11, 21});
  CHECK(ranks.After([](const Rank& r) {
    return HcclScatter(r.id == 2 ? r.send : nullptr, r.receive, 1, kF32, 2, r.comm, r.stream);
  }) == Floats{21, 0, 0, 22, 0, 0, 23, 0, 0});
  CHECK(ranks.After([](const Rank& r) {
    return HcclBroadcast(r.id == 1 ? r.send : r.receive, 2, kF32, 1, r.comm, r.stream);
  }) == Floats{11, 12, 0, 0, 0, 0, 11, 12, 0});
  CHECK(ranks.After([](const Rank& r) {
    return HcclAlltoAll(r.send, 1, kF32, r.receive, 1, kF32, r.comm, r.stream);
  }) == Floats{1, 11, 21, 2, 12, 22, 3, 13, 23});
  CHECK(ranks.After([](const Rank& r) {
    if (r.id == 0) Do(HcclSend(r.send, 2, kF32, 2, r.comm, r.stream));
    if (r.id == 2) Do(HcclRecv(r.receive, 2, kF32, 0, r.comm, r.stream));
    return HcclBarrier(r.comm, r.stream);
  }) == Floats{0, 0, 0, 0, 0, 0, 1, 2, 0});
  CHECK(ranks.After([](const Rank& r) {
    HcclSendRecvItem ring[] = {{HCCL_SEND, r.send, 2, kF32, (r.id + 1) % 3},
                               {HCCL_RECV, r.receive, 2, kF32, (r.id + 2) % 3}};
    return HcclBatchSendRecv(ring, 2, r.comm, r.stream);
  }) == Floats{21, 22, 0, 1, 2, 0, 11, 12, 0});
}

TEST_CASE("HcclAlltoAllV moves parts of any length, and finds lengths that disagree") {
  Ranks ranks;
  // Each rank sends its last two numbers to the next, and its first to itself.
  const auto exchange = [](const Rank& r, uint64_t expected) {
    uint64_t send_counts[3] = {}, send_starts[3] = {}, counts[3] = {}, starts[3] = {};
    send_counts[(r.id + 1) % 3] = 2;
    send_starts[(r.id + 1) % 3] = send_counts[r.id] = counts[r.id] = 1;
    counts[(r.id + 2) % 3] = expected;
    starts[r.id] = 2;
    return HcclAlltoAllV(r.send, send_counts, send_starts, kF32, r.receive, counts, starts, kF32, r.comm,
                         r.stream);
  };
  CHECK(ranks.After([&](const Rank& r) { return exchange(r, 2); }) ==
        Floats{22, 23, 1, 2, 3, 11, 12, 13, 21});
  const Rank& first = ranks.all[0];
  Refused(exchange(first, 99), HCCL_E_PARA, "past the end");
  Refused(HcclAlltoAllV(first.send, nullptr, nullptr, kF32, nullptr, nullptr, nullptr, kF32, first.comm,
                        first.stream),
          HCCL_E_PTR, "counts");
  for (const Rank& r : ranks.all) Do(exchange(r, r.id == 0 ? 1 : 2));
  CHECK(aclrtSynchronizeStream(first.stream) != 0);
  CheckReason("rank 0 expects 4 bytes from rank 2, which sent 8");
  CHECK((HCCL_E_RESERVED == 24 && HCCL_REDUCE_RESERVED == 255 && HCCL_DATA_TYPE_RESERVED == 255));
}

TEST_CASE("reductions go in rank order, in each type's own arithmetic") {
  Ranks ranks;
  const auto reduce = [&]<typename T>(HcclDataType type, HcclReduceOp op, std::vector<T> values) {
    ranks.After([&](const Rank& r) {
      return HcclAllReduce(ranks.Upload(&values[r.id], sizeof(T)), r.receive, 1, type, op, r.comm, r.stream);
    });
    T result{};
    Do(aclrtMemcpy(&result, sizeof result, ranks.all[2].receive, sizeof result, ACL_MEMCPY_DEVICE_TO_HOST));
    return result;
  };
  CHECK(reduce(kF32, HCCL_REDUCE_SUM, Floats{1e8F, -1e8F, 1}) == 1);
  CHECK(reduce(kF32, HCCL_REDUCE_SUM, Floats{1, 1e8F, -1e8F}) == 0);
  CHECK(std::isnan(reduce(HCCL_DATA_TYPE_FP64, HCCL_REDUCE_MAX, std::vector<double>{1, NAN, 2})));
  CHECK(reduce(HCCL_DATA_TYPE_INT32, HCCL_REDUCE_SUM, std::vector<int32_t>{INT32_MAX, 1, 1}) ==
        INT32_MIN + 1);
  CHECK(reduce(HCCL_DATA_TYPE_INT8, HCCL_REDUCE_MIN, std::vector<int8_t>{1, -2, 3}) == -2);
  CHECK(reduce(HCCL_DATA_TYPE_UINT64, HCCL_REDUCE_MAX, std::vector<uint64_t>{1, UINT64_MAX, 3}) ==
        UINT64_MAX);
  CHECK(reduce(HCCL_DATA_TYPE_FP16, HCCL_REDUCE_SUM, std::vector<uint16_t>{0x6800, 0x3C00, 0x3C00}) ==
        0x6801);  // 2048 + 1 + 1
  CHECK(reduce(HCCL_DATA_TYPE_BFP16, HCCL_REDUCE_PROD, std::vector<uint16_t>{0x4000, 0x4000, 0xBF80}) ==
        0xC080);  // 2 * 2 * -1
}

TEST_CASE("bad arguments fail at once") {
  Ranks ranks;
  const auto& [id, comm, stream, send, receive] = ranks.all[0];
  float host = 0;
  Refused(HcclAllReduce(&host, receive, 1, kF32, HCCL_REDUCE_SUM, comm, stream), HCCL_E_PARA, "host memory");
  Refused(HcclReduce(send, receive, 1, kF32, HCCL_REDUCE_RESERVED, 0, comm, stream), HCCL_E_PARA,
          "HcclReduceOp 255");
  Refused(HcclReduceScatter(send, nullptr, 1, kF32, HCCL_REDUCE_SUM, comm, stream), HCCL_E_PTR,
          "recvBuf is null");
  Refused(HcclAllGather(send, receive, 3, kF32, comm, stream), HCCL_E_PARA, "past the end");
  Refused(HcclScatter(send, receive, UINT64_MAX / 2, kF32, 0, comm, stream), HCCL_E_PARA, "too large");
  Refused(HcclBroadcast(send, 1, kF32, 3, comm, stream), HCCL_E_PARA, "no rank 3");
  Refused(HcclAlltoAll(send, 1, kF32, receive, 2, kF32, comm, stream), HCCL_E_PARA, "must be equal");
  Refused(HcclBarrier(comm, ranks.all[1].stream), HCCL_E_PARA, "stream is on device 1");
  Refused(HcclSend(send, 1, kF32, 0, comm, stream), HCCL_E_PARA, "own peer");
  Refused(HcclRecv(send, 1, HCCL_DATA_TYPE_INT128, 1, comm, stream), HCCL_E_PARA, "HcclDataType 12");
  HcclSendRecvItem item{HCCL_SEND_RECV_RESERVED, send, 1, kF32, 1};
  Refused(HcclBatchSendRecv(&item, 1, comm, stream), HCCL_E_PARA, "item 0 is neither");
  Refused(HcclBatchSendRecv(&item, 0, comm, stream), HCCL_E_PARA, "itemNum is 0");

  HcclComm made[2];
  HcclRootInfo root{};
  int32_t twice[] = {1, 1};
  Refused(HcclCommInitAll(2, twice, made), HCCL_E_PARA, "listed twice");
  Refused(HcclCommInitRootInfo(2, &root, 0, made), HCCL_E_PARA, "not from HcclGetRootInfo");
  Do(HcclGetRootInfo(&root));
  Refused(HcclCommInitRootInfo(2, &root, 2, made), HCCL_E_PARA, "no rank 2");
  Refused(HcclCommInitClusterInfo(ranks.Write("t.json", "{}").c_str(), 0, made), HCCL_E_PARA,
          "not a rank table");
  Do(HcclCommDestroy(comm));
  uint32_t number = 0;
  for (const HcclResult code :
       {HcclCommDestroy(comm), HcclGetRankId(comm, &number), HcclGetRankSize(comm, &number),
        HcclGetRootInfo(nullptr), HcclGetCommAsyncError(ranks.all[1].comm, nullptr)})
    CHECK(code == HCCL_E_PTR);
}

TEST_CASE("a mismatch fails on every rank, and a missing rank fails in time") {
  Ranks ranks("1");
  HcclResult error = HCCL_SUCCESS;
  for (const Rank& r : ranks.all)
    Do(HcclAllReduce(r.send, r.receive, r.id == 2 ? 2 : 1, kF32, HCCL_REDUCE_SUM, r.comm, r.stream));
  for (const Rank& r : ranks.all) {
    Refused(aclrtSynchronizeStream(r.stream), ACL_ERROR_RT_FAILURE, "rank 2 called HcclAllReduce of 2 f32");
    Do(HcclGetCommAsyncError(r.comm, &error));
    CHECK(error == HCCL_E_PARA);
  }
  const Rank& first = ranks.all[0];
  for (int i = 0; i < 1000; ++i) Do(HcclBarrier(first.comm, first.stream));
  HcclRootInfo root;
  HcclComm alone = nullptr;
  Do(HcclGetRootInfo(&root));
  Refused(HcclCommInitRootInfo(2, &root, 0, &alone), HCCL_E_TIMEOUT, "rank 1 of 2 did not join");
  Refused(aclrtSynchronizeStream(first.stream), ACL_ERROR_RT_FAILURE, "for rank 1");
  Do(HcclGetCommAsyncError(first.comm, &error));
  CHECK(error == HCCL_E_TIMEOUT);
}

TEST_CASE("an abort ends the wait for a missing rank") {
  const Ranks ranks("1000");
  const Rank& first = ranks.all[0];
  Do(HcclBarrier(first.comm, first.stream));
  Refused(aclrtSynchronizeStreamWithTimeout(first.stream, 20), ACL_ERROR_RT_STREAM_SYNC_TIMEOUT,
          "after 20 ms");
  Do(aclrtDestroyStreamForce(first.stream));
}

HcclComm JoinByTable(const std::string& path, uint32_t rank) {
  HcclComm comm = nullptr;
  uint32_t id = 9, size = 0;
  Do(aclrtSetDevice(static_cast<int32_t>(rank)));
  Do(HcclCommInitClusterInfo(path.c_str(), rank, &comm));
  Do(HcclGetRankId(comm, &id));
  Do(HcclGetRankSize(comm, &size));
  CHECK((id == rank && size == 2));
  return comm;
}

TEST_CASE("threads join by a rank table, again and again") {
  const Acl acl;
  const std::string path = acl.Write("table.json", kRankTable);
  const auto run = [&](uint32_t rank) {
    for (int round = 0; round < 2; ++round) {
      HcclComm comm = JoinByTable(path, rank);
      Do(HcclBarrier(comm, nullptr));
      Do(HcclCommDestroy(comm));
      Do(aclrtSynchronizeStream(nullptr));
    }
  };
  std::thread other(run, 1);
  run(0);
  other.join();
}

#ifdef OMLITE_WITH_MPI

TEST_CASE("one rank of two processes" * doctest::skip()) {
  const char* own = std::getenv("OMPI_COMM_WORLD_RANK");
  REQUIRE(own != nullptr);
  const uint32_t rank = *own - '0';
  Acl acl({{"OMLITE_ACL_TIMEOUT", "4"}});
  HcclComm comm = JoinByTable(acl.Write("table.json", kRankTable), rank);
  constexpr size_t kCount = 300'000;
  float* data = acl.Upload(Floats(kCount, rank + 1.0F));
  Do(HcclAllReduce(data, data, kCount, kF32, HCCL_REDUCE_SUM, comm, nullptr));
  Do(aclrtSynchronizeStream(nullptr));
  CHECK((Download(data, kCount) == Floats(kCount, 3)));
  Do(rank == 0 ? HcclSend(acl.Upload({8}), 1, kF32, 1, comm, nullptr)
               : HcclRecv(data, 1, kF32, 0, comm, nullptr));
  Do(HcclBroadcast(data, 1, kF32, rank, comm, nullptr));
  Refused(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_FAILURE, "with root 1");
  CHECK(Download(data, 1) == Floats{rank == 0 ? 3.0F : 8.0F});
  if (rank == 1) return;
  Do(HcclAllReduce(data, data, kCount, kF32, HCCL_REDUCE_SUM, comm, nullptr));
  Refused(aclrtSynchronizeStream(nullptr), ACL_ERROR_RT_FAILURE, "for rank 1");
}

TEST_CASE("processes under mpirun reduce, and report a mismatch and a missing rank") {
  const auto outcome =
      Scratch().Run({"../tests/ascend_test", "--no-skip", "-tc=one rank of two processes"}, UnderMpirun());
  CHECK_MESSAGE(outcome.status == 0, outcome.out, outcome.err);
  CheckHas(outcome.out, " 1 passed");
}

#endif

}  // namespace
}  // namespace omlite::test
