import numpy as np
import pytest

from healing.planning_cases import problem_of
from meshflock.healing.addiff import broadcast
from meshflock.healing.addiff.graph import hybrid_graph
from meshflock.healing.addiff.planner import meta_adapted
from meshflock.healing.addiff.survivors import survivors_of
from meshflock.scenario.damage import Arena, split_case

torch = pytest.importorskip("torch")
network = pytest.importorskip("meshflock.healing.addiff.network")


def split_swarm(uavs, losses):
    positions, lost = split_case(Arena.usual(uavs), "scattered", losses, 0, "tuning")
    return problem_of(positions, np.flatnonzero(lost), margin=6.0, separation=5.0, pinned=[np.argmin(lost)])


@pytest.mark.parametrize(("uavs", "losses"), [(20, 18), (200, 150), (1000, 400)])
def test_the_export_agrees_with_pytorch_in_double_precision_on_adapted_weights(uavs, losses):
    problem = split_swarm(uavs, losses)
    graph, message = hybrid_graph(survivors_of(problem)), meta_adapted.adapt(problem)
    weights = torch.from_numpy(broadcast.decode(meta_adapted.start(problem), message)).double()
    expected = network.Network()(weights, network.Inputs(*(each.double() for each in network.inputs_of(graph))))
    legs = (meta_adapted.infer(problem, message) - problem.positions)[~problem.lost]
    assert np.abs(legs).max() > 1
    assert np.abs(legs - expected.numpy()).max() < 0.005


def test_a_layer_is_the_series_of_dense_attention_and_transport():
    graph = hybrid_graph(survivors_of(split_swarm(50, 30)))
    count, inputs = len(graph.features), network.inputs_of(graph)
    torch.manual_seed(0)
    layer, states = network.AdvectionDiffusion(), torch.randn(count, network.WIDTH)
    transport = torch.zeros(count, count)
    transport[graph.edges[1], graph.edges[0]] = inputs.transport
    projected = layer.queries_and_keys(states).view(count, 2, network.HEADS, -1)
    queries, keys = (projected / projected.norm(dim=3, keepdim=True)).permute(1, 2, 0, 3)
    coupling = 1 + queries @ keys.mT
    operators = (coupling / coupling.sum(dim=2, keepdim=True) + network.ADVECTION * transport) / (1 + network.ADVECTION)
    series = [each.matrix_power(order + 1) @ states for order in range(network.ORDERS) for each in operators]
    expected = layer.norm(states + torch.nn.functional.silu(layer.fusion(torch.cat([states, *series], dim=1))))
    assert torch.allclose(layer(states, inputs.edges, inputs.transport), expected, atol=1e-5)
