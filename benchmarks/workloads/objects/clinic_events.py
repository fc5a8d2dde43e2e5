"""Discrete-event simulation of a clinic, with an event queue, patients and a few doctors."""

import heapq
import random
from collections import deque
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    ARRIVAL = auto()
    DEPARTURE = auto()


@dataclass
class Patient:
    number: int
    arrived: float
    urgent: bool
    seen: float | None = None


@dataclass(order=True)
class Event:
    time: float
    kind: Kind = field(compare=False)
    patient: Patient = field(compare=False, default=None)


class Clinic:
    def __init__(self, doctors, rng):
        self.idle = doctors
        self.rng = rng
        self.now = 0.0
        self.calendar = []
        self.waiting = deque()
        self.waits = []

    def schedule(self, delay, kind, patient=None):
        heapq.heappush(self.calendar, Event(self.now + delay, kind, patient))

    def start(self, patient):
        self.idle -= 1
        patient.seen = self.now
        self.waits.append(patient.seen - patient.arrived)
        self.schedule(self.rng.expovariate(1 / 11.0), Kind.DEPARTURE, patient)


def kernel(doctors, patients, seed):
    clinic = Clinic(doctors, random.Random(seed))
    clinic.schedule(0.0, Kind.ARRIVAL)
    count = 0
    while clinic.calendar:
        event = heapq.heappop(clinic.calendar)
        clinic.now = event.time
        if event.kind is Kind.ARRIVAL:
            count += 1
            patient = Patient(count, clinic.now, urgent=clinic.rng.random() < 0.1)
            if patient.urgent:
                clinic.waiting.appendleft(patient)
            else:
                clinic.waiting.append(patient)
            if count < patients:
                clinic.schedule(clinic.rng.expovariate(1 / 3.0), Kind.ARRIVAL)
        else:
            clinic.idle += 1
        while clinic.idle and clinic.waiting:
            clinic.start(clinic.waiting.popleft())
    return sum(clinic.waits) / len(clinic.waits), max(clinic.waits), clinic.now


def make_args(size):
    return 4, {"small": 20, "large": 30_000}[size], 11
