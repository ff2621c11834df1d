"""Reading what a command wrote."""

import json

import cv2


def read(path):
    return cv2.imread(path, cv2.IMREAD_UNCHANGED)


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]
