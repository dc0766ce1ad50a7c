"""The paper's open question: how many hops make an author anonymous?"""

from mtbench.papers.caliskan.results import Results, Score, Trial
from mtbench.papers.caliskan.routes import Route, format_hop_count, group_routes

#: An accuracy is near chance if its whole interval is below chance plus this margin.
NEAR_CHANCE_MARGIN = 0.1


def summarize_anonymity(results: Results) -> list[str]:
    """Describe, per translator, the shortest route that hides the author, or else the nearest to it."""
    summaries = []
    for routes in group_routes(results.author_routes, lambda route: route.translator):
        attack_scores = {route: _list_attack_scores(results, route) for route in routes}
        scores = {route: max(attack_scores[route], key=lambda score: score.accuracy.low) for route in routes}
        # An interval that merely includes chance shows a lack of data, not anonymity.
        anonymous_routes = [
            route
            for route in routes
            if all(score.accuracy.high < score.chance + NEAR_CHANCE_MARGIN for score in attack_scores[route])
        ]
        route = next(iter(anonymous_routes), min(routes, key=lambda route: scores[route].accuracy.low))
        score = scores[route]
        if anonymous_routes:
            summary = f"the author is anonymous on {route.engine}"
        elif score.accuracy.low <= score.chance:
            summary = (
                f"{score.passage_count} passages are too few to tell whether {route.engine} hides the author"
            )
        else:
            max_hops = format_hop_count(routes[-1].hops)
            summary = f"no route up to {max_hops} hides the author. The nearest is {route.engine}"
        value, low, high = score.accuracy
        summaries.append(
            f"With {route.translator}, {summary} ({format_hop_count(route.hops)}): "
            f"accuracy is {value:.1%} ({low:.0%} to {high:.0%}), and chance {score.chance:.1%}."
        )
    return summaries


def _list_attack_scores(results: Results, route: Route) -> list[Score]:
    """Return the scores of training on originals and of training on translations."""
    trials = [Trial("author", route.engine), Trial("author", route.engine, variant="trained on translations")]
    return [results.scores[trial] for trial in trials if trial in results.scores]
