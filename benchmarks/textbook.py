"""ALFR-DS as a tutorial would write it: a DataLoader, two default Adams, two forward passes."""

import itertools

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, mse_loss
from torch.utils.data import DataLoader, TensorDataset

from fairviz.nn.training import dampening, group_weights


def _layers(*sizes: int) -> nn.Sequential:
    pairs = [(nn.Linear(a, b), nn.ReLU()) for a, b in itertools.pairwise(sizes)]
    return nn.Sequential(*list(itertools.chain(*pairs))[:-1])


class Textbook:
    """With the layers, scaling, balancing and weight of `AlfrDS(stabilize=False)`."""

    def __init__(self, n_stages: int, epochs: int, batch_size: int) -> None:
        self.n_stages, self.epochs, self.batch_size = n_stages, epochs, batch_size

    def fit(self, X: np.ndarray, *, sensitive_features: np.ndarray) -> None:
        torch.manual_seed(0)
        self.mean, self.scale = X.mean(axis=0), float(np.sqrt(X.var(axis=0).mean()))
        rows, groups = torch.tensor((X - self.mean) / self.scale), torch.tensor(sensitive_features)
        loader = DataLoader(TensorDataset(rows, groups), self.batch_size, shuffle=True)
        self.stack, self.decoder = nn.Sequential(), _layers(40, 256, X.shape[1])
        adversary, weights = _layers(40, 128, 128, 2), group_weights(groups)
        opponent = torch.optim.Adam(adversary.parameters())
        for stage in range(self.n_stages):
            encoder = _layers(40 if stage else X.shape[1], 256, 40)
            self.stack.requires_grad_(False).append(encoder)
            actor = torch.optim.Adam([*encoder.parameters(), *self.decoder.parameters()])
            for _ in range(self.epochs // self.n_stages):
                for x, s in loader:
                    logits = adversary(self.stack(x))
                    delta = dampening(logits.detach(), s, balanced=True)[0].item()
                    opponent.zero_grad()
                    ((1 - delta) * cross_entropy(logits, s, weights)).backward()
                    opponent.step()

                    codes = self.stack(x)
                    hiding = 4 * delta * cross_entropy(adversary(codes), s, weights)
                    actor.zero_grad()
                    (mse_loss(self.decoder(codes), x) - hiding).backward()
                    actor.step()

    @torch.no_grad()
    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.stack(torch.tensor((X - self.mean) / self.scale)).numpy()

    @torch.no_grad()
    def inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        return (self.decoder(torch.tensor(codes)).numpy() * self.scale + self.mean).clip(0, 1)
