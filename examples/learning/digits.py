"""Trains an embedding of scikit-learn's digits with an AP loss, and prints held-out MAP."""

import numpy as np
import torch
from sklearn.datasets import load_digits

import meanap
from meanap.learn.losses import SmoothAP, SupAP


def retrieval_map(embeddings, digits):
    """Each image searches the others by cosine similarity; those of its digit are relevant."""
    unit = torch.nn.functional.normalize(embeddings.detach(), dim=1)
    others = ~torch.eye(len(digits), dtype=torch.bool)
    scores = (unit @ unit.T)[others].reshape(len(digits), -1)
    relevant = (digits[:, None] == digits)[others].reshape(len(digits), -1)
    return meanap.average_precision(relevant, scores, average="samples")


def train(loss, images, digits, steps=200):
    network = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 16))
    optimizer = torch.optim.Adam(network.parameters(), lr=0.005)
    for _ in range(steps):
        batch = torch.randperm(len(images))[:80]
        optimizer.zero_grad()
        loss(network(images[batch]), digits[batch]).backward()
        optimizer.step()
    return network


def main():
    torch.manual_seed(0)
    pixels, labels = load_digits(return_X_y=True)
    images, digits = torch.from_numpy((pixels / 16).astype(np.float32)), torch.from_numpy(labels)
    seen, held_out = slice(None, 1200), slice(1200, None)
    print(f"pixels    {retrieval_map(images[held_out], digits[held_out]):.4f}")
    for loss in (SmoothAP(), SupAP()):
        network = train(loss, images[seen], digits[seen])
        value = retrieval_map(network(images[held_out]), digits[held_out])
        print(f"{type(loss).__name__:9} {value:.4f}")


if __name__ == "__main__":
    main()
