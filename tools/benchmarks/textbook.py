"""Textbook laws and standard benchmark formulas, each with the ranges that it is trained on.

They alternate between the development half, on which defaults may be tuned, and the held-out half.
"""

from typing import NamedTuple

import numpy as np


class Law(NamedTuple):
    """A formula, in NumPy's names, and the range of each of its variables."""

    name: str
    formula: str
    ranges: dict[str, tuple[float, float]]

    def inside(self, rows, rng):
        low, high = np.transpose(list(self.ranges.values()))
        X = rng.uniform(low, high, (rows, len(low)))
        return X, self.values(X)

    def outside(self, rows, rng):
        """Rows from a box that reaches half as far again, none of them within the training box."""
        low, high = np.transpose(list(self.ranges.values()))
        X = rng.uniform(low, high + (high - low) / 2, (20 * rows, len(low)))
        X = X[(high < X).any(axis=1) & np.isfinite(self.values(X))][:rows]
        return X, self.values(X)

    def noisy(self, rows, noise, seed):
        """Training data with noise, as a share of y's standard deviation, and test data without."""
        rng = np.random.default_rng(seed)
        X, y = self.inside(rows, rng)
        return (X, y + rng.normal(0, noise * y.std(), rows)), self.inside(2000, rng)

    def values(self, X):
        return eval(self.formula, vars(np) | dict(zip(self.ranges, X.T, strict=True)))


def unexplained(predict, X, y):
    """1 - R², at most 1. Predictions that are not finite get 1."""
    share = np.mean((predict(X) - y) ** 2) / y.var()
    return float(share) if share < 1 else 1.0


def law(name, formula, **ranges):
    return Law(name, formula, ranges)


LAWS = [
    law("gravitation", "6.674e-11*m1*m2/r**2", m1=(1e22, 6e24), m2=(100, 5000), r=(7e6, 4e7)),
    law("Coulomb", "8.988e9*q1*q2/r**2", q1=(1e-9, 1e-8), q2=(-5e-9, 5e-9), r=(0.01, 0.1)),
    law("pendulum", "2*pi*sqrt(L/g)", L=(0.2, 3), g=(1.6, 25)),
    law("Kepler", "2*pi*sqrt(a**3/(6.674e-11*M))", a=(5e10, 8e11), M=(1e30, 5e30)),
    law("Poiseuille", "pi*p*r**4/(8*mu*L)", p=(100, 900), r=(0.002, 0.01), mu=(0.001, 0.01), L=(0.5, 3)),
    law("Stefan-Boltzmann", "5.67e-8*A*(T**4 - T0**4)", A=(0.5, 3), T=(400, 900), T0=(250, 350)),
    law("Bernoulli", "p + 0.5*rho*v**2 + 9.81*rho*h", p=(5e4, 2e5), rho=(700, 1300), v=(1, 15), h=(0, 10)),
    law("free fall", "h + v*t - 4.905*t**2", h=(0, 50), v=(-10, 20), t=(0, 3)),
    law("thin lens", "1/(1/d1 + n/d2)", d1=(1, 5), d2=(1, 5), n=(1, 2)),
    law("centre of mass", "(m1*r1 + m2*r2)/(m1 + m2)", m1=(1, 5), m2=(1, 5), r1=(1, 5), r2=(1, 5)),
    law("relativistic mass", "m/sqrt(1 - v**2/c**2)", m=(1, 5), v=(0.5, 2), c=(3, 6)),
    law("relativistic momentum", "m*v/sqrt(1 - v**2/2.998e8**2)", m=(1, 5), v=(1e7, 2e8)),
    law("velocity addition", "(u + v)/(1 + u*v/c**2)", u=(1, 4), v=(1, 4), c=(4, 7)),
    law("Doppler", "f*(343 + u)/(343 - v)", f=(200, 900), u=(0, 60), v=(0, 120)),
    law("normal density", "exp(-(x/s)**2/2)/(sqrt(2*pi)*s)", x=(-3, 3), s=(1, 3)),
    law("Maxwell speeds", "sqrt(2/pi)*v**2*exp(-v**2/(2*a**2))/a**3", v=(0, 5), a=(1, 2.5)),
    law("Arrhenius", "A*exp(-E/(8.314*T))", A=(1e3, 1e4), E=(5e3, 2e4), T=(300, 700)),
    law("radioactive decay", "N*exp(-0.6931*t/h)", N=(100, 1000), t=(0, 20), h=(4, 12)),
    law("Michaelis-Menten", "V*S/(2.7 + S)", V=(1, 10), S=(0.1, 20)),
    law("Hill", "L**2/(1.8**2 + L**2)", L=(0.1, 8)),
    law("charging capacitor", "V*(1 - exp(-t/(R*C)))", V=(1, 12), t=(0, 2), R=(1e3, 5e3), C=(2e-4, 1e-3)),
    law("logistic growth", "K/(1 + 9*exp(-0.8*t))", K=(50, 200), t=(0, 8)),
    law("projectile range", "v**2*sin(2*a)/9.81", v=(5, 40), a=(0.1, 1.4)),
    law("Malus", "I*cos(a)**2", I=(1, 10), a=(0, 3)),
    law("rocket", "u*log(m0/m1)", u=(2000, 4500), m0=(5e4, 2e5), m1=(5e3, 3e4)),
    law("isothermal work", "8.314*n*T*log(V2/V1)", n=(1, 5), T=(250, 500), V1=(1, 5), V2=(1, 5)),
    law("law of cosines", "sqrt(a**2 + b**2 - 2*a*b*cos(g))", a=(1, 3), b=(1, 3), g=(1.2, 3)),
    law("distance", "sqrt((x1 - x2)**2 + (y1 - y2)**2)", x1=(1, 5), x2=(1, 5), y1=(1, 5), y2=(1, 5)),
    law("damped oscillation", "2.5*exp(-0.3*t)*cos(2.1*t)", t=(0, 8)),
    law("travelling wave", "A*sin(1.7*x - 2.3*t)", A=(1, 3), x=(0, 3), t=(0, 2)),
    law("van der Waals", "8.314*T/(V - 4.3e-5) - 0.364/V**2", T=(300, 500), V=(2e-4, 2e-3)),
    law("Lennard-Jones", "4*e*((1.1/r)**12 - (1.1/r)**6)", e=(0.5, 2), r=(1, 2.5)),
    law("Planck", "x**3/(exp(x/T) - 1)", x=(0.5, 8), T=(1, 3)),
    law("low-pass filter", "1/sqrt(1 + (2*pi*f*R*C)**2)", f=(10, 500), R=(1e3, 5e3), C=(1e-7, 1e-6)),
    law("Nguyen-4", "x**6 + x**5 + x**4 + x**3 + x**2 + x", x=(-1, 1)),
    law("Nguyen-12", "x**4 - x**3 + y**2/2 - y", x=(0, 1), y=(0, 1)),
    law("Nguyen-5", "sin(x**2)*cos(x) - 1", x=(-1, 1)),
    law("Nguyen-6", "sin(x) + sin(x + x**2)", x=(-1, 1)),
    law("Nguyen-7", "log(x + 1) + log(x**2 + 1)", x=(0, 2)),
    law("Nguyen-9", "sin(x) + sin(y**2)", x=(0, 1), y=(0, 1)),
    law("Keijzer-11", "x*y + sin((x - 1)*(y - 1))", x=(-3, 3), y=(-3, 3)),
    law("Keijzer-14", "8/(2 + x**2 + y**2)", x=(-3, 3), y=(-3, 3)),
    law("Jin-4", "1.5*exp(x) + 5*cos(y)", x=(-3, 3), y=(-3, 3)),
    law("Jin-5", "6*sin(x)*cos(y)", x=(-3, 3), y=(-3, 3)),
    law("Vladislavleva-1", "exp(-(x - 1)**2)/(1.2 + (y - 2.5)**2)", x=(0.3, 4), y=(0.3, 4)),
    law("Pagie-1", "1/(1 + x**-4) + 1/(1 + y**-4)", x=(0.3, 5), y=(0.3, 5)),
]
HALVES = {"development": LAWS[0::2], "held out": LAWS[1::2]}

# Test functions of the literature on surrogate models and genetic programming, for comparing errors.
FUNCTIONS = [
    law("Friedman-1", "10*sin(pi*a*b) + 20*(c - 0.5)**2 + 10*d + 5*e", **dict.fromkeys("abcdefghij", (0, 1))),
    law("Friedman-3", "atan((w*L - 1/(w*C))/R)", R=(1, 100), w=(126, 1759), L=(0, 1), C=(1, 11)),
    law("Ishigami", "sin(a) + 7*sin(b)**2 + 0.1*c**4*sin(a)", **dict.fromkeys("abc", (-3.14, 3.14))),
    law(
        "Branin",
        "(y - 5.1*x**2/(4*pi**2) + 5*x/pi - 6)**2 + 10*(1 - 1/(8*pi))*cos(x) + 10",
        x=(-5, 10),
        y=(0, 15),
    ),
    law("Salustowicz", "exp(-x)*x**3*cos(x)*sin(x)*(cos(x)*sin(x)**2 - 1)", x=(0.05, 10)),
    law("Vladislavleva-5", "30*(a - 1)*(c - 1)/(b**2*(a - 10))", a=(0.05, 2), b=(1, 2), c=(0.05, 2)),
    law("Vladislavleva-7", "(x - 3)*(y - 3) + 2*sin((x - 4)*(y - 4))", x=(0.05, 6.05), y=(0.05, 6.05)),
    law(
        "Vladislavleva-8",
        "((x - 3)**4 + (y - 3)**3 - (y - 3))/((y - 2)**4 + 10)",
        x=(0.05, 6.05),
        y=(0.05, 6.05),
    ),
    law(
        "borehole",
        "2*pi*Tu*(Hu - Hl)/(log(r/rw)*(1 + 2*L*Tu/(log(r/rw)*rw**2*Kw) + Tu/Tl))",
        **{"rw": (0.05, 0.15), "r": (100, 5e4), "Tu": (63070, 115600), "Hu": (990, 1110)},
        **{"Tl": (63.1, 116), "Hl": (700, 820), "L": (1120, 1680), "Kw": (9855, 12045)},
    ),
    law(
        "push-pull circuit",
        "((12*b2/(b1 + b2) + 0.74)*g*(c2 + 9) + 11.35*f + 0.74*f*g*(c2 + 9)/c1)/(g*(c2 + 9) + f)",
        **{
            "b1": (50, 150),
            "b2": (25, 70),
            "f": (0.5, 3),
            "c1": (1.2, 2.5),
            "c2": (0.25, 1.2),
            "g": (50, 300),
        },
    ),
]
