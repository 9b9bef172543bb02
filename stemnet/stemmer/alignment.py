"""Where a stem ends in its word."""


def surface_cut(word: str, stem: str) -> int:
    """The length of the word's start that is fewest edits from the stem; on a tie, the nearest to it in length."""
    if word.startswith(stem):
        return max(len(stem), 1)
    distances = list(range(len(word) + 1))
    for row, letter in enumerate(stem, 1):
        above, distances = distances, [row]
        for column, other in enumerate(word):
            distances.append(min(above[column] + (letter != other), above[column + 1] + 1, distances[-1] + 1))
    return min(range(1, len(word) + 1), key=lambda cut: (distances[cut], abs(cut - len(stem))))
