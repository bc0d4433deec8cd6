#include "runtime/node/diagnostics/gpu_checks.hpp"
#include "support/basics.hpp"

namespace rlrun::test {
namespace {

using enum wire::Finding::Level;
using testing::_;
using testing::FieldsAre;

TEST(Doctor, TheDriverMustRunTheCudaOfTorch) {
  const auto examine = [](int capability, int driver, int torch) {
    return node::examine_cuda({"", "GPU", "", capability, driver}, torch);
  };
  EXPECT_THAT(examine(90, 12040, 13), FieldsAre(_, FAULT, HasSubstr("driver 580")));
  EXPECT_THAT(examine(70, 13000, 13), FieldsAre(_, FAULT, HasSubstr("has dropped")));
  EXPECT_EQ(examine(90, 13010, 12).level, OK);
  EXPECT_EQ(examine(70, 12020, 12).level, OK);
}

TEST(Doctor, ItSaysWhyNcclWouldUseTcpBesideInfiniBand) {
  const Scratch cards;
  cards.write("mlx5_0/ports/1/state", "4: ACTIVE\n");
  cards.write("mlx5_0/ports/1/link_layer", "InfiniBand\n");
  cards.write("mlx5_1/ports/1/state", "1: DOWN\n");
  cards.write("mlx5_1/ports/1/link_layer", "InfiniBand\n");
  const node::Fabric fabric{active_rdma_ports(cards.path()), true, true};
  ASSERT_EQ(fabric.ports.size(), 1);
  for (const char* list : {"", "mlx5", "=mlx5_0:1", "^mlx5_1"}) {
    EXPECT_EQ(node::examine_nccl(fabric, {{"NCCL_IB_HCA", list}}).level, OK) << list;
  }
  for (const auto& [name, value] : {std::pair("NCCL_IB_HCA", "mlx5_1"),
                                    {"NCCL_IB_HCA", "=mlx5"},
                                    {"NCCL_IB_HCA", "^mlx5"},
                                    {"NCCL_IB_DISABLE", "1"},
                                    {"NCCL_NET", "socket"}}) {
    EXPECT_THAT(node::examine_nccl(fabric, {{name, value}}).text,
                AllOf(HasSubstr("TCP beside the InfiniBand port mlx5_0:1"), HasSubstr(name)));
  }
  EXPECT_THAT(node::examine_nccl({fabric.ports, false, true}, {}).text, HasSubstr("rdma-core"));
}

}  // namespace
}  // namespace rlrun::test
