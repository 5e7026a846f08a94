"""The models of the benchmark, as the plain arrays that every solver starts from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from lpsolve import examples


@dataclass(frozen=True)
class Arrays:
    """Pairs sorted by state; every row sums to 1. `data` marks the pairs that have data, if not all do."""

    state: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    transitions: sparse.csr_array
    discount: float
    data: np.ndarray | None = None

    @property
    def size(self):
        return self.transitions.shape[1]

    def truncated(self):
        """M~ spelt out for the peers: pairs without data pay the floor's rate and enter one more, absorbing, state."""
        if self.data is None:
            return self
        blank, rate = np.append(self.data == 0, True), min(0.0, self.reward.min())
        moves = sparse.diags_array(1.0 * ~blank[:-1]) @ self.transitions
        moves.resize((len(blank), self.size))
        moves = sparse.hstack([moves, sparse.csr_array(1.0 * blank[:, None])], format="csr")
        moves.eliminate_zeros()
        reward = np.where(blank, rate, np.append(self.reward, 0))
        return Arrays(np.append(self.state, self.size), np.append(self.action, 0), reward, moves, self.discount)

    def error_bound(self, values):
        """|Bv - v| / (1 - g), in SciPy alone: the one yardstick for every solver's answer."""
        model, values = self.truncated(), np.asarray(values, float)
        if len(values) < model.size:
            values = np.append(values, model.reward[-1] / (1 - self.discount))
        q = model.reward + self.discount * (model.transitions @ values)
        best = np.maximum.reduceat(q, np.searchsorted(model.state, np.arange(model.size)))
        return float(np.abs(best - values).max() / (1 - self.discount))


def of(mdp):
    return Arrays(mdp.pair_state, mdp.pair_action, mdp.reward, mdp.transitions, mdp.discount, mdp.data)


def tabulated(target, chance, reward, discount):
    """From S x A x K successors and their probabilities."""
    size, actions, width = target.shape
    chance = np.array(np.broadcast_to(chance, target.shape), float)
    indptr = np.arange(0, target.size + 1, width, dtype=np.int32)
    matrix = sparse.csr_array((chance.ravel(), target.astype(np.int32).ravel(), indptr), (size * actions, size))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    state, action = np.divmod(np.arange(size * actions), actions)
    return Arrays(state, action, np.broadcast_to(reward, (size, actions)).astype(float).ravel(), matrix, discount)


def shuffled(model):
    """The same model with its states numbered at random."""
    number = np.random.default_rng(1).permutation(model.size).astype(np.int32)
    order = np.argsort(number[model.state], kind="stable")
    rows = model.transitions[order]
    matrix = sparse.csr_array((rows.data, number[rows.indices], rows.indptr), rows.shape).sorted_indices()
    return Arrays(number[model.state][order], model.action[order], model.reward[order], matrix, model.discount)


def costly_maze(size, discount):
    """Every step costs 1 until the goal, so the policy matters everywhere from the start."""
    model = of(examples.maze(size, walls=0.3, slip=0.3, discount=discount, seed=2))
    return replace(model, reward=-1.0 * (model.state < model.size - 1))


def forest(size, discount):
    """Wait, and the forest ages or burns; cut, and it starts again. One state is entered from everywhere."""
    age = np.arange(size)
    target = np.zeros((size, 2, 2), int)
    target[:, 0, 1] = np.minimum(age + 1, size - 1)
    reward = np.c_[4.0 * (age == size - 1), np.sqrt(age / 50)]
    return tabulated(target, [[0.02, 0.98], [1, 0]], reward, discount)


def savings(assets, discount, incomes=7, choices=41):
    """A household with persistent income moves along a grid of assets."""
    level, income = np.divmod(np.arange(assets * incomes), incomes)
    saved = np.clip(level[:, None] + np.arange(choices) - choices // 2, 0, assets - 1)
    wealth = np.linspace(0, 20, assets)
    consumed = (1.008 * wealth[level] + np.exp(np.linspace(-0.6, 0.6, incomes))[income])[:, None] - wealth[saved]
    shocks = np.clip(income[:, None, None] + np.array([-1, 0, 1]), 0, incomes - 1)
    return tabulated(saved[:, :, None] * incomes + shocks, [0.1, 0.8, 0.1], np.log(consumed.clip(1e-3)), discount)


def deterministic(size, discount):
    rng = np.random.default_rng(0)
    return tabulated(rng.integers(size, size=(size, 4, 1)), 1.0, rng.random((size, 4)), discount)


def dense(size, discount):
    rng = np.random.default_rng(0)
    target = np.broadcast_to(np.arange(size), (size, 10, size))
    return tabulated(target, rng.dirichlet(np.full(size, 0.5), (size, 10)), rng.random((size, 10)), discount)


def cube(side, discount):
    """A noisy walk in three dimensions, with scattered rewards."""
    cell = np.indices((side,) * 3).reshape(3, -1).T
    steps = np.vstack([np.eye(3, dtype=int), -np.eye(3, dtype=int)])
    neighbours = (cell[:, None] + steps).clip(0, side - 1) @ [side**2, side, 1]
    target = np.broadcast_to(neighbours[:, None], (len(cell), 6, 6))
    reward = np.random.default_rng(0).random((len(cell), 1)) ** 200
    return tabulated(target, 0.1 + 0.4 * np.eye(6), reward, discount)


def mountain_car(side, discount):
    """The car on a grid of position and speed, interpolated between the four nearest points."""
    x, speed = (
        grid.ravel()[:, None]
        for grid in np.meshgrid(np.linspace(-1.2, 0.6, side), np.linspace(-0.07, 0.07, side), indexing="ij")
    )
    driving = x < 0.5
    speed = np.where(driving, speed + 0.001 * np.array([-1, 0, 1]) - 0.0025 * np.cos(3 * x), speed).clip(-0.07, 0.07)
    x = (x + speed * driving).clip(-1.2, 0.6)
    return interpolated((x + 1.2) / 1.8, (speed + 0.07) / 0.14, side, -1.0 * driving, discount)


def interpolated(first, second, side, reward, discount):
    """From S x A points of the unit square to the corners of their grid cells."""
    scaled = np.stack([first, second]) * (side - 1)
    corner = scaled.astype(int).clip(0, side - 2)
    a, b = (scaled - corner).clip(0, 1)
    target = (corner[0] * side + corner[1])[..., None] + np.array([0, 1, side, side + 1])
    return tabulated(target, np.stack([(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b], -1), reward, discount)


def pendulum(side, discount):
    """Swing up and balance, with five torques, on a grid of angle and speed."""
    angle, speed = np.indices((side, side)).reshape(2, -1, 1) / (side - 1) * 2 - 1
    torque = np.linspace(-2, 2, 5)
    faster = (8 * speed + 0.05 * (15 * np.sin(np.pi * angle) + 3 * torque)).clip(-8, 8)
    reward = -((np.pi * angle) ** 2 + 6.4 * speed**2 + 0.001 * torque**2)
    return interpolated((angle + 1 + 0.05 * faster / np.pi) % 2 / 2, (faster + 8) / 16, side, reward, discount)


def repairs(size, discount):
    """A machine wears by up to seven levels a step. It can be kept, serviced or replaced."""
    wear = np.arange(size)[:, None]
    after = np.hstack([wear, wear // 2, 0 * wear])
    reward = -(after / 500) - np.array([0, 8, 20])
    return tabulated(np.minimum(after[:, :, None] + np.arange(8), size - 1), np.arange(8, 0, -1) / 36, reward, discount)


def growth(size, discount):
    """Deterministic growth: choose the next capital from half of a fine grid."""
    capital = np.linspace(0.01, 0.5, size)
    reward = np.log((capital[:, None] ** 0.65 - capital[::2]).clip(1e-9))
    return tabulated(np.broadcast_to(np.arange(0, size, 2)[:, None], (*reward.shape, 1)), 1.0, reward, discount)


def clusters(size, discount):
    """Groups of 200 states that mix fast within, with rare moves between them."""
    rng = np.random.default_rng(0)
    target = np.arange(size)[:, None, None] // 200 * 200 + rng.integers(200, size=(size, 4, 6))
    target[:, :, 0] = rng.integers(size, size=(size, 4))
    reward = rng.random((size, 4)) * rng.random(size // 200).repeat(200)[:, None]
    return tabulated(target, [0.005] + [0.199] * 5, reward, discount)


def admission(side, discount):
    """Two classes of jobs queue, each with room for fewer than `side`. Either class may be turned away."""
    cheap, dear = np.divmod(np.arange(side**2), side)
    here, admits = cheap * side + dear, np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    room = np.c_[cheap < side - 1, dear < side - 1][:, None] * admits
    leaving = np.broadcast_to(np.c_[here - side * (cheap > 0), here - (dear > 0)][:, None], room.shape)
    target = np.concatenate([here[:, None, None] + room * [side, 1], leaving], axis=2)
    return tabulated(target, [0.3, 0.25, 0.25, 0.2], room @ [3.0, 8.0] - 0.02 * (cheap + dear)[:, None], discount)


def job_search(wages, discount):
    """Wages drift. A worker may take the present one, and keeps it until the job is lost."""
    wage = np.arange(wages)
    offers = (wage[:, None] + np.arange(-15, 16)).clip(0, wages - 1)
    keeps = np.c_[np.tile(wage[:, None] + wages, 30), wage]
    target = np.concatenate([np.stack([offers, keeps], 1), np.stack([keeps, offers], 1)])
    pay, benefit = np.sin(wage / 300) + wage / wages, np.full(wages, 0.5)
    return tabulated(target, 1 / 31, np.r_[np.c_[benefit, pay], np.c_[pay, benefit]], discount)


def fishery(size, discount):
    """Harvest a share of a stock that then grows, with noise."""
    stock, share = np.linspace(0, 1, size)[:, None], np.linspace(0, 0.9, 25)
    left = stock * (1 - share)
    grown = (left + 0.4 * left * (1 - left))[..., None] * np.linspace(0.85, 1.15, 7)
    return tabulated((grown * (size - 1)).round().clip(0, size - 1), 1 / 7, np.sqrt(stock * share), discount)


def windy_grid(side, discount):
    """Eight moves on an open grid, in a gusty wind, toward a cell in the middle."""
    cell = np.indices((side, side)).reshape(2, -1).T
    moves = np.array([(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right])
    gusts = np.array([[0, 0], [-1, 0], [0, 1]])
    target = (cell[:, None, None] + moves[:, None] + gusts).clip(0, side - 1) @ [side, 1]
    away = np.abs(cell - side // 2).max(axis=1) > 1
    target[~away] = np.flatnonzero(~away)[:, None, None]
    return tabulated(target, [0.7, 0.2, 0.1], -np.hypot(*moves.T) * away[:, None], discount)


def maze_300():
    return of(examples.maze(300, discount=0.999))


def queues_300():
    return of(examples.queues(300, discount=0.999))


def inventory_10k():
    return of(examples.inventory(10_000, discount=0.995))


LARGE = {
    "garnet 100k": lambda: of(examples.garnet(100_000)),
    "garnet 100k, 60% data": lambda: of(examples.garnet(100_000, coverage=0.6)),
    "garnet 1M": lambda: of(examples.garnet(1_000_000, 10, 10, discount=0.9)),
    "maze": maze_300,
    "queues": queues_300,
    "inventory": inventory_10k,
    "maze, shuffled": lambda: shuffled(maze_300()),
    "queues, shuffled": lambda: shuffled(queues_300()),
    "inventory, shuffled": lambda: shuffled(inventory_10k()),
    "costly maze": lambda: costly_maze(300, 0.999),
    "river swim": lambda: of(examples.river_swim(100_000, discount=0.99)),
    "forest": lambda: forest(200_000, 0.99),
    "savings": lambda: savings(3000, 0.99),
    "deterministic": lambda: deterministic(200_000, 0.99),
    "dense": lambda: dense(1000, 0.99),
    "cube": lambda: cube(45, 0.99),
    "mountain car": lambda: mountain_car(300, 0.999),
    "garnet, 2 successors": lambda: of(examples.garnet(200_000, 4, 2, seed=5)),
    "maze, 80% data": lambda: of(examples.maze(400, discount=0.995, coverage=0.8, seed=5)),
    "pendulum": lambda: pendulum(250, 0.99),
    "repairs": lambda: repairs(100_000, 0.999),
    "growth": lambda: growth(3000, 0.95),
    "clusters": lambda: clusters(100_000, 0.995),
    "fishery": lambda: fishery(20_000, 0.97),
    "garnet, 20 actions": lambda: of(examples.garnet(50_000, 20, 5, discount=0.95, seed=7)),
}

# The solver was never changed in response to these.
FRESH = {
    "admission": lambda: admission(250, 0.995),
    "job search": lambda: job_search(40_000, 0.99),
    "windy grid": lambda: windy_grid(250, 0.995),
    "queues, 70% data": lambda: of(examples.queues(250, discount=0.99, coverage=0.7, seed=7)),
}

MEDIUM = {
    "garnet 1k": lambda: of(examples.garnet(1000)),
    "garnet 2k, 60% data": lambda: of(examples.garnet(2000, coverage=0.6)),
    "maze 1k": lambda: of(examples.maze(36)),
    "maze 8k": lambda: of(examples.maze(100, discount=0.999)),
    "queues 1k": lambda: of(examples.queues(32)),
    "queues 10k": lambda: of(examples.queues(100, discount=0.999)),
    "inventory 1k": lambda: of(examples.inventory(1000, discount=0.995)),
    "river swim 5k": lambda: of(examples.river_swim(5000)),
    "forest 5k": lambda: forest(5000, 0.99),
    "mountain car 2k": lambda: mountain_car(50, 0.99),
}
