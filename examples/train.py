"""Trains a small classifier on a folder that has one folder of pictures for each class.

usage: train.py FOLDER [EPOCHS]
"""

import sys
from pathlib import Path

import torch
from torch import nn

import gaso

FINISH = gaso.parse("normalize(0.45, 0.22) | planar")
TRAIN = gaso.parse("random_resized_crop(64, 64, scale=[0.5, 1]) | random_flip | trivial_augment")
TEST = gaso.parse("resize(short=72) | center_crop(64, 64)")


def network(classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for before, after in ((3, 16), (16, 32), (32, 64)):
        layers += [nn.Conv2d(before, after, 3, 2, 1), nn.BatchNorm2d(after), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(64, classes))


def main(folder: str, epochs: str = "10") -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    paths = sorted(Path(folder).glob("*/*"))
    classes = sorted({path.parent.name for path in paths})

    def loader(some: list[Path], pipeline: gaso.Pipeline) -> gaso.Loader[torch.Tensor]:
        labels = [classes.index(path.parent.name) for path in some]
        return gaso.Loader(
            some, pipeline | FINISH, labels=labels, shuffle=True, device=device, library="torch"
        )

    held_out = paths[::5]
    training = loader([path for index, path in enumerate(paths) if index % 5], TRAIN)
    testing = loader(held_out, TEST)
    torch.manual_seed(0)
    model = network(len(classes)).to(device)
    optimiser = torch.optim.AdamW(model.parameters(), 3e-3)
    for epoch in range(int(epochs)):
        model.train()
        for out in training:
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(out.images), out.labels).backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            right = sum(int((model(out.images).argmax(1) == out.labels).sum()) for out in testing)
        print(f"epoch {epoch + 1}: {right / len(held_out):.0%} of the held-out pictures are right")


if __name__ == "__main__":
    main(*sys.argv[1:])
