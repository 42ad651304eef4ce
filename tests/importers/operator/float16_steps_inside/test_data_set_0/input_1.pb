
BlessJSûú