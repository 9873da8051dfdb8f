from needs import need_module


def test_pytorch_differentiates():
    need_module("torch")
    import torch

    point = torch.tensor([1.0, -2.0], requires_grad=True)
    (point @ point).backward()
    assert point.grad.numpy().tolist() == [2.0, -4.0]
