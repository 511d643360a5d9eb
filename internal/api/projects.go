package api

func (s *Server) projectRoutes() {}
