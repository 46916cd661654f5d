"""What the results come to, in sentences."""

from maze_gaze_train.report.leaderboard import Board

_OPENINGS = {
    "bits": "{name} predicts people's next fixation best, with {value} bits",
    "success": "{name} finds the exit most often, with a success of {value}",
}
_ALONE = {
    "bits": "{name} predicts people's next fixation with {value} bits",
    "success": "{name} has a success of {value}",
}


def finding(board: Board) -> str:
    """Who leads, whether reliably, and whether the judge is fooled."""
    if not board.scores:
        return "No agent could be scored."
    score = board.scores[0]
    scored = [(name, row) for name, row in board.agents.items() if score.name in row.scores]
    if not scored:
        return f"No agent has a score for {score.heading}."
    name, row = scored[0]
    wordings = _OPENINGS if len(scored) > 1 else _ALONE
    wording = wordings.get(score.name, "{name} is first on " + score.heading + ", with {value}")
    sentence = wording.format(name=name, value=f"{row.scores[score.name].mean:z.{score.digits}f}")
    if len(scored) > 1:
        next_name, next_row = scored[1]
        how = "reliably" if row.is_reliably_better(next_row, score) else "but not reliably"
        sentence += f", {how} ahead of {next_name}"

    if board.name == "likeness" and "judge" in row.scores:
        sentence += f". A classifier tells its scanpaths from people's {row.scores['judge'].mean:.0%} of the time"
        sentence += ", where 50% is chance"
    return sentence + "."
